"""The sessions of users who have signed in. Only a digest of each cookie is stored."""

import secrets
from dataclasses import asdict

from openbook.access.digests import digest_of
from openbook.access.users import User
from openbook.config.settings import Settings
from openbook.core.activity import AuditEvent, timestamp
from openbook.core.protocols import Store


class Sessions:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._hours = store, settings.session_hours
        self._rules = repr(
            (settings.oidc_issuer, settings.oidc_client_id, settings.oidc_groups_claim, settings.oidc_domains)
        )

    def start(self, user: User) -> str:
        """Start a session, and return the secret for its cookie."""
        secret = secrets.token_urlsafe(32)
        with self._store.activity(writes=True) as activity:
            activity.put_sign_in(self._digest(secret), user.id, asdict(user), timestamp(hours=self._hours))
            activity.put_events([AuditEvent(user.name, "signed_in")])
        return secret

    def find(self, secret: str) -> User | None:
        """The user of a session that has not ended."""
        with self._store.activity() as activity:
            fields = activity.sign_in(self._digest(secret))
        return User(**fields) if fields else None

    def end(self, secret: str) -> None:
        if user := self.find(secret):
            with self._store.activity(writes=True) as activity:
                activity.remove_sign_in(self._digest(secret))
                activity.put_events([AuditEvent(user.name, "signed_out")])

    def _digest(self, secret: str) -> str:
        """It covers who may sign in, so that a change of those settings ends every session."""
        return digest_of(self._rules + secret)
