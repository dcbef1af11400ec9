"""Lucene and FAISS: snapshots of the store that can always be rebuilt from it."""
