"""Why a caller is turned away."""

from openbook.errors import OpenbookError


class UnauthenticatedError(OpenbookError):
    """The request needs a valid key, token or session, and has none."""


class ForbiddenError(OpenbookError):
    """The caller lacks the right that the request needs, or calls from a site that is not served."""


class ProviderError(OpenbookError):
    """The sign-in provider is down, or does not answer as it should. It says nothing about the caller."""
