"""The API keys that callers of the server hold. Only their hashes are stored."""

import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime

from openbook.access.digests import digest_of
from openbook.core.activity import AuditEvent, Json
from openbook.core.protocols import Store
from openbook.core.records import ApiKey
from openbook.core.validation import checked_groups
from openbook.errors import InputError, StoreError

_NAME = re.compile(r"\w[\w .@+-]{0,99}")


class Keys:
    """A knowledge base's API keys."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def create(
        self, name: str, groups: Sequence[str], *, write: bool, admin: bool, delegate: bool
    ) -> tuple[ApiKey, str]:
        """Store a new API key. Returns it with its secret, which cannot be had again."""
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r:.60} cannot be a key's name. Use up to 100 letters, digits, spaces and .@+-")
        created = datetime.now(UTC).isoformat(timespec="seconds")
        api_key = ApiKey(name, checked_groups(groups, "groups"), write, admin, delegate, created)
        secret = f"ob_{secrets.token_urlsafe(32)}"
        with self._store.write() as tx:
            if any(other.name == name for other in tx.keys().values()):
                raise InputError(f"There is a key named {name!r}. Choose another name, or revoke that one first.")
            tx.put_key(digest_of(secret), api_key)
        rights = {"write": write, "admin": admin, "delegate": delegate}
        self._log("created_key", name, {"groups": api_key.groups, **rights})
        return api_key, secret

    def revoke(self, name: str) -> None:
        """Delete the API key of this name."""
        if all(api_key.name != name for api_key in self.all()):
            raise InputError(f"There is no key named {name!r:.60}. `openbook keys list` shows them.")
        with self._store.write() as tx:
            digests = [digest for digest, api_key in tx.keys().items() if api_key.name == name]
            for digest in digests:
                tx.remove_key(digest)
        self._log("revoked_key", name, {})

    def all(self) -> list[ApiKey]:
        """Every API key, in order of name."""
        if not self._store.exists():
            return []
        with self._store.read() as snapshot:
            return sorted(snapshot.keys().values(), key=lambda api_key: api_key.name)

    def find(self, secret: str) -> ApiKey | None:
        """The API key that has this secret."""
        with self._store.read() as snapshot:
            return snapshot.key(digest_of(secret))

    def are_required(self) -> bool:
        """Whether callers need a key. They do for good once one has been made, so revoking the last opens nothing."""
        with self._store.read() as snapshot:
            if snapshot.generation() is None and not snapshot.has_had_keys():  # a copy's keys come with its documents
                raise StoreError(f"The knowledge base in {self._store.location} is empty, or is being restored.")
            return snapshot.has_had_keys()

    def _log(self, action: str, name: str, details: Json) -> None:
        with self._store.activity(writes=True) as activity:
            activity.put_events([AuditEvent(None, action, name, details)])
