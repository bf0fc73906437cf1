"""Identifies a caller: by an API key, a proxy's headers, a provider's token or a session."""

import ipaddress
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from openbook.access.callers import OWNER, Caller
from openbook.access.digests import digest_of
from openbook.access.errors import ForbiddenError, UnauthenticatedError
from openbook.access.keys import Keys
from openbook.access.oidc import Provider
from openbook.access.sessions import Sessions
from openbook.access.sites import require_local_origin, require_own_origin
from openbook.access.users import USER_PREFIX, User, user_from
from openbook.config.settings import Settings
from openbook.core.activity import Json
from openbook.core.protocols import Store
from openbook.core.records import ApiKey
from openbook.core.validation import principal
from openbook.errors import InputError

GROUPS_HEADER = "X-Openbook-Groups"


@dataclass(frozen=True)
class Credentials:
    """The headers that tell who sent a request, as HTTP gives them: decoded as Latin-1."""

    authorization: str = ""
    groups_headers: Sequence[str] = ()
    """One value for each time that `GROUPS_HEADER` came."""
    session: str | None = None
    host: str = ""
    origin: str | None = None
    is_origin_listed: bool = False
    """Whether `cors_origins` lets that site's pages call."""
    is_forwarded: bool = False
    """Whether it shows signs of having come through a proxy."""


class Gate:
    """One server's ways in. `url` is its own address, and `is_loopback` says whether only this machine reaches that."""

    def __init__(self, store: Store, settings: Settings, url: str, *, is_loopback: bool) -> None:
        self._settings, self._url = settings, url
        self._needs_keys = not is_loopback
        """It never turns false, even if a backup from before the first key is put in the knowledge base's place."""
        self._keys = Keys(store)
        self.provider = Provider(settings) if settings.oidc_issuer else None
        self.sessions = Sessions(store, settings)

    def identify(self, credentials: Credentials) -> Caller:
        """Return the caller that the credentials prove, or raise.

        Keys and sessions are read each time, so that a new or revoked one takes effect at once.
        """
        scheme, _, secret = credentials.authorization.partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        api_key = self._keys.find(secret) if secret else None
        if api_key:
            self._needs_keys = True
        if api_key and api_key.delegate:
            return _delegated(api_key, secret, credentials.groups_headers)
        if api_key:
            caller = Caller("key", _key_id(secret), api_key.name, tuple(api_key.groups), api_key.write, api_key.admin)
        elif self.provider:
            caller = self._caller_for(self._signed_in(self.provider, secret, credentials))
        else:
            caller = self._owner(credentials)
        if credentials.groups_headers:
            raise ForbiddenError(f"Only a key made with --delegate may send {GROUPS_HEADER}.")
        return caller

    def user_of(self, claims: Json) -> User:
        """The user that some verified claims are about."""
        return user_from(claims, self._settings, is_google=bool(self.provider and self.provider.is_google))

    def _signed_in(self, provider: Provider, token: str, credentials: Credentials) -> User:
        if token.count(".") == 2:
            # An MCP client asks for a token for the address that it calls.
            own = [self._url, f"{self._url}/", f"{self._url}/mcp"]
            audiences = [provider.client_id, *filter(None, [self._settings.oidc_audience]), *own]
            return self.user_of(provider.verified(token, audiences))
        if not token and credentials.session and (user := self.sessions.find(credentials.session)):
            require_own_origin(credentials.host, credentials.origin, self._url)
            return user
        raise UnauthenticatedError("Sign in, or send a valid key or token as `Authorization: Bearer SECRET`.")

    def _caller_for(self, user: User) -> Caller:
        def is_in(groups: Sequence[str]) -> bool:
            return any(principal(group) in user.groups for group in groups)

        may_write, is_admin = is_in(self._settings.write_groups), is_in(self._settings.admin_groups)
        return Caller("user", user.id, user.name, tuple(user.groups), may_write, is_admin, user.notice)

    def _owner(self, credentials: Credentials) -> Caller:
        if self._needs_keys or self._keys.are_required():
            self._needs_keys = True
            raise UnauthenticatedError(
                "This needs a valid key, sent as `Authorization: Bearer KEY`. `openbook keys create NAME` makes one."
            )
        if credentials.is_forwarded or self._settings.public_url:
            raise ForbiddenError("With no keys, nothing is served through a proxy. Create a key, or set up sign-in.")
        require_local_origin(credentials.host, None if credentials.is_origin_listed else credentials.origin)
        return OWNER


def visitor(address: str) -> Caller:
    """A visitor of the widget, by their IP address. One IPv6 user has a whole /64."""
    if ":" in address and not address.startswith("::"):
        try:
            address = str(ipaddress.ip_network((address, 64), strict=False))
        except ValueError:
            address = ""
    return Caller("visitor", f"visitor:{address}", name=None, groups=())


def _key_id(secret: str) -> str:
    """By the secret, so that a new key with a revoked one's name does not get its conversations."""
    return f"key:{digest_of(secret)}"


def _delegated(api_key: ApiKey, secret: str, headers: Sequence[str]) -> Caller:
    """The user whom a proxy calls for. They see the groups that it names, as far as those are the proxy's own."""
    if len(headers) > 1:  # one is the proxy's, and the other may be the user's own
        raise InputError(f"{GROUPS_HEADER} came twice. Have the proxy replace it, not add to it.")
    # Proxies drop an empty header, so with none this is a user with no groups.
    named = [_decoded_group(name) for header in headers for name in header.split(",")]
    groups = tuple(group for group in named if group in api_key.groups)
    users = {principal(name) for name in named if name.startswith(USER_PREFIX)}
    if len(users) != 1:
        return Caller("proxy", _key_id(secret), api_key.name, groups, api_key.write, api_key.admin)
    [user] = users
    name = f"{user.removeprefix(USER_PREFIX)} via {api_key.name}"
    return Caller("key", _key_id(f"{secret} {user}"), name, groups, api_key.write, api_key.admin)


def _decoded_group(name: str) -> str:
    """Decode a group's name, which may come as raw or percent-encoded UTF-8."""
    return unicodedata.normalize("NFC", unquote(name.strip().encode("latin-1")))
