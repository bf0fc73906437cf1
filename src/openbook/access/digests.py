"""How a key's or a session's secret is stored."""

import hashlib


def digest_of(secret: str) -> str:
    """Hash a secret. It is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode("utf-8", "replace")).hexdigest()
