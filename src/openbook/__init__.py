"""Openbook answers questions from your own documents."""
