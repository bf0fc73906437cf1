"""Offline: find files, read, chunk, embed, store."""
