"""An OpenID Connect provider: the code flow with PKCE, and the check of its tokens."""

import base64
import hashlib
import os
import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
import jwt

from openbook.access.errors import ProviderError, UnauthenticatedError
from openbook.access.sites import is_loopback
from openbook.config.settings import Settings
from openbook.core.activity import Json
from openbook.errors import InputError

SECRET_VARIABLE = "OPENBOOK_OIDC_CLIENT_SECRET"
_GOOGLE = "accounts.google.com"
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_CLOCK_SKEW_SECONDS = 5
_TIMEOUT_SECONDS = 10
_KEYS_KEPT_SECONDS = 3600
_SECONDS_BETWEEN_MISSES = 10


def _random() -> str:
    return secrets.token_urlsafe(32)


@dataclass(frozen=True)
class Login:
    """The secrets of one login, which the browser holds while it is at the provider."""

    return_to: str
    state: str = field(default_factory=_random)
    nonce: str = field(default_factory=_random)
    verifier: str = field(default_factory=_random)


class Provider:
    """The provider that the settings name. It is first called when it is needed, so the server starts without it."""

    def __init__(self, settings: Settings) -> None:
        self.issuer, self.client_id = _checked(settings)
        self._scopes = settings.oidc_scopes
        self._secret = os.environ.get(SECRET_VARIABLE, "")
        self._metadata: Json = {}
        self._lock = threading.Lock()
        self._keys: list[jwt.PyJWK] = []
        self._keys_expire = self._next_miss = 0.0

    @property
    def is_google(self) -> bool:
        return urlsplit(self.issuer).hostname == _GOOGLE

    def authorization_url(self, login: Login, redirect_uri: str) -> str:
        """Where the browser goes to sign in."""
        challenge = base64.urlsafe_b64encode(hashlib.sha256(login.verifier.encode()).digest()).rstrip(b"=")
        parameters = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": redirect_uri,
            "scope": " ".join(self._wanted_scopes()),
            "state": login.state,
            "nonce": login.nonce,
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
        }
        return str(httpx.URL(self._endpoint("authorization_endpoint")).copy_merge_params(parameters))

    def redeem(self, code: str, login: Login, redirect_uri: str) -> Json:
        """The claims about the user whom the provider sent back with this code."""
        form = {"grant_type": "authorization_code", "code": code, "redirect_uri": redirect_uri}
        tokens = self._post_as_client(self._endpoint("token_endpoint"), form | {"code_verifier": login.verifier})
        claims = self.verified(str(tokens.get("id_token")), [self.client_id])
        if claims.get("nonce") != login.nonce:
            raise UnauthenticatedError("The provider's token belongs to another sign-in.")
        return self._user_info(str(tokens.get("access_token")), claims) | claims

    def verified(self, token: str, audiences: list[str]) -> Json:
        """The claims of a token that this provider signed for one of these audiences, and that has not expired."""
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in _ALGORITHMS:
                raise jwt.InvalidAlgorithmError("it is not signed with a provider's key")
            return jwt.decode(
                token,
                self._key(header.get("kid")).key,
                [header["alg"]],
                audience=audiences,
                issuer=self._endpoint("issuer"),
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "sub"]},
            )
        except (jwt.PyJWTError, TypeError) as error:  # a TypeError is an algorithm for another kind of key
            raise UnauthenticatedError(f"The token is not valid: {str(error).rstrip('.')}. Get a new one.") from None

    def _wanted_scopes(self) -> list[str]:
        if self._scopes:
            return list(dict.fromkeys(["openid", *self._scopes]))
        has_groups = "groups" in self._discovered().get("scopes_supported", ())  # Google fails a login that asks
        return ["openid", "email", "profile", *(["groups"] if has_groups else [])]

    def _user_info(self, access_token: str, claims: Json) -> Json:
        """Okta and others give the address and the groups only here."""
        if "userinfo_endpoint" not in self._discovered():
            return {}
        headers = {"Authorization": f"Bearer {access_token}"}
        try:
            info = _request("GET", self._endpoint("userinfo_endpoint"), headers=headers)
        except ProviderError:  # a token for another audience is refused, and fewer claims only narrow the view
            return {}
        if info.get("sub") != claims["sub"]:
            return {}
        if "email" in claims and info.get("email") != claims["email"]:
            info.pop("email_verified", None)
        return info

    def _post_as_client(self, url: str, form: dict[str, str]) -> Json:
        methods = self._discovered().get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
        if self._secret and "client_secret_basic" in methods:
            return _request("POST", url, data=form, auth=(quote(self.client_id, safe=""), quote(self._secret, safe="")))
        secret = {"client_secret": self._secret} if self._secret else {}
        return _request("POST", url, data=form | {"client_id": self.client_id} | secret)

    def _key(self, key_id: object) -> jwt.PyJWK:
        """A signing key. An unknown one may be new, so the keys are fetched again, but not for every forged token."""
        with self._lock:
            now = time.monotonic()
            if now >= self._keys_expire:
                self._fetch_keys()
            elif now >= self._next_miss and all(key.key_id != key_id for key in self._keys):
                self._next_miss = now + _SECONDS_BETWEEN_MISSES
                self._fetch_keys()
            keys = self._keys
        for key in keys:
            if key.key_id == key_id or (key_id is None and len(keys) == 1):
                return key
        raise jwt.InvalidKeyError("it is not signed with the provider's key")

    def _fetch_keys(self) -> None:
        try:
            key_set = jwt.PyJWKSet.from_dict(_request("GET", self._endpoint("jwks_uri")))
        except jwt.PyJWTError as error:
            raise ProviderError(f"{self.issuer} publishes no signing key that can be used.") from error
        self._keys = [key for key in key_set.keys if key.public_key_use in (None, "sig")]
        self._keys_expire = time.monotonic() + _KEYS_KEPT_SECONDS

    def _endpoint(self, name: str) -> str:
        if not isinstance(url := self._discovered().get(name), str):
            raise ProviderError(f"{self.issuer} names no {name}. Check `oidc_issuer`.")
        return url

    def _discovered(self) -> Json:
        if not self._metadata:
            metadata = _request("GET", f"{self.issuer.rstrip('/')}/.well-known/openid-configuration")
            if str(metadata.get("issuer")).rstrip("/") != self.issuer.rstrip("/"):
                raise ProviderError(f"{self.issuer} calls itself {metadata.get('issuer')}. Set `oidc_issuer` to that.")
            self._metadata = metadata
        return self._metadata


def _checked(settings: Settings) -> tuple[str, str]:
    """The issuer and the client's id, if the settings are enough for a safe sign-in."""
    issuer = settings.oidc_issuer or ""
    address = urlsplit(issuer)
    if not address.hostname or address.scheme not in ("https", "http" if is_loopback(address.hostname) else None):
        raise InputError(f"`oidc_issuer` is {issuer!r}. Set it to the provider's https:// address.")
    if not settings.oidc_client_id:
        raise InputError("`oidc_issuer` is set without `oidc_client_id`. Set the id that the provider gave Openbook.")
    if address.hostname == _GOOGLE and not settings.oidc_domains:
        raise InputError("Anyone with a Google account could sign in. Set `oidc_domains` to your Workspace's domains.")
    return issuer, settings.oidc_client_id


def _request(method: str, url: str, **options: Any) -> Json:
    """Call the provider, and return its JSON. An error has its code, and never a token."""
    try:
        response = httpx.request(method, url, timeout=_TIMEOUT_SECONDS, **options)
        body = dict(response.json())
    except (httpx.HTTPError, httpx.InvalidURL, TypeError, ValueError) as error:
        raise ProviderError(f"{url} gave no JSON reply ({type(error).__name__}). Check `oidc_issuer`.") from None
    if body.get("error") == "invalid_grant":
        raise UnauthenticatedError("This sign-in has expired, or was used already.")
    if not response.is_success:
        raise ProviderError(
            f"{url} answered {response.status_code} {body.get('error', '')!s:.60}. "
            f"Check `oidc_client_id` and {SECRET_VARIABLE}."
        )
    return body
