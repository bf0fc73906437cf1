"""Who sent a request, and the rights that a route may need of them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from openbook.access.errors import ForbiddenError
from openbook.core.records import Actor

Right: TypeAlias = Literal["public", "visit", "read", "write", "admin"]
"""`public` needs nothing. `visit` is the widget's: whoever calls, they get only the public documents."""


@dataclass(frozen=True)
class Caller:
    """Who sent a request: the groups whose documents they see, and their rights."""

    kind: Literal["owner", "key", "proxy", "user", "visitor"]
    """A `proxy` is a delegate key that names no user, and so stands for many people."""
    id: str
    """What their conversations and their rate limit go by."""
    name: str | None
    """For the logs. None for the owner and for visitors."""
    groups: tuple[str, ...] | None
    """None for the owner, who sees everything. With no groups, a caller sees the public documents."""
    may_write: bool = False
    is_admin: bool = False
    notice: str | None = None
    """Why they may see less than they expect."""

    @property
    def actor(self) -> Actor:
        return Actor(self.name, self.groups)

    def require(self, right: Right) -> None:
        """Raise unless they have this right."""
        is_user = self.kind == "user"
        if right == "write" and not self.may_write:
            raise ForbiddenError(
                "You may only read. Ask your administrator for the right to add documents."
                if is_user
                else "This key may only read. Use one made with --write."
            )
        if right == "admin" and not self.is_admin:
            raise ForbiddenError("This is for administrators." if is_user else "This needs a key made with --admin.")


OWNER = Caller("owner", "owner", name=None, groups=None, may_write=True, is_admin=True)
"""Whoever calls a server that is bound to loopback, has no provider, and has never had a key."""
