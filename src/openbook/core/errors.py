"""Errors that the surfaces tell apart, and that programs catch by their public base."""

from openbook.errors import StoreError


class ReadOnlyError(StoreError):
    """The knowledge base may be read, and not written."""
