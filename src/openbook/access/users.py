"""Who a provider's claims say that a user is. Whatever is doubtful is left out, and so only narrows their view."""

import unicodedata
from dataclasses import dataclass

from openbook.access.digests import digest_of
from openbook.access.errors import ForbiddenError
from openbook.config.settings import Settings
from openbook.core.activity import Json
from openbook.text.words import well_formed

USER_PREFIX = "user:"
_ONLY_PUBLIC = "so you see only the documents that are for everyone, or for you by name. Tell your administrator."
_NO_GROUPS = f"Your sign-in came with no groups, {_ONLY_PUBLIC}"
_TOO_MANY_GROUPS = f"You are in too many groups for your sign-in to list them, {_ONLY_PUBLIC}"


@dataclass(frozen=True)
class User:
    id: str
    """The same at every sign-in, though a name or an address may change, or pass to someone else."""
    name: str
    groups: list[str]
    """With `user:EMAIL`, if the provider has verified that address."""
    notice: str | None
    """Why they may see less than they expect."""


def user_from(claims: Json, settings: Settings, *, is_google: bool = False) -> User:
    """The user of some verified claims. One from outside `oidc_domains` is refused."""
    email = _verified_email(claims)
    # Any Google account may have a verified address at a company. Only its Workspace's own have `hd`.
    domain = claims.get("hd") if is_google else email and email.rpartition("@")[2]
    if settings.oidc_domains and str(domain).lower() not in map(str.lower, settings.oidc_domains):
        raise ForbiddenError("This account is not one of this organisation's. Sign in with your work account.")
    groups, notice = _groups(claims, settings.oidc_groups_claim)
    # An address that is not verified may be anyone's, so the name that the audit log shows has the subject too.
    label = claims.get("preferred_username") or claims.get("name") or claims.get("email")
    name = email or (f"{label} ({claims['sub']})" if label and label != claims["sub"] else claims["sub"])
    return User(
        id=f"oidc:{digest_of(ascii((claims['iss'], claims['sub'])))}",
        name=_text(name),
        groups=sorted({*groups, *([USER_PREFIX + email] if email else [])}),
        notice=None if is_google else notice,  # Google never sends groups
    )


def _verified_email(claims: Json) -> str | None:
    email = claims.get("email")
    # Entra ID has no `email_verified`. Its optional `xms_edov` says that the address's domain is the tenant's.
    is_verified = any(claims.get(name) in (True, "true") for name in ("email_verified", "xms_edov"))
    return _text(email).lower() if is_verified and isinstance(email, str) and "@" in email else None


def _groups(claims: Json, claim_name: str) -> tuple[list[str], str | None]:
    """The groups in a claim, and a notice if it is missing."""
    value = _claim(claims, claim_name)
    if isinstance(value, str):  # some providers send a list of one as a string
        value = [value]
    if not isinstance(value, list):
        overflows = claims.get("hasgroups") or _claim(claims, f"_claim_names.{claim_name}")  # as Entra ID says it
        return [], _TOO_MANY_GROUPS if overflows else _NO_GROUPS
    names = {_text(name) for name in value if isinstance(name, str)}
    names |= {name.removeprefix("/") for name in names}  # Keycloak sends paths, such as /hr
    # Whoever may name a group must not be able to pass for a person.
    return [name for name in names if name and not name.lower().startswith(USER_PREFIX)], None


def _claim(claims: Json, name: str) -> object:
    """A claim by its name, or by a path with dots, such as realm_access.roles."""
    if name in claims:
        return claims[name]
    outer, dot, inner = name.partition(".")
    return _claim(claims[outer], inner) if dot and isinstance(claims.get(outer), dict) else None


def _text(value: str) -> str:
    return unicodedata.normalize("NFC", well_formed(value))
