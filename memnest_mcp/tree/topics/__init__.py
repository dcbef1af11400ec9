"""Grouping episodes into topics, and naming them."""
