"""Hosts' transcripts as plain messages. Nothing here knows the store, or writes anywhere."""
