"""The truth, as tables: how they are read and changed."""
