"""Rules that keep other sites' pages from calling the server through a user's browser."""

import ipaddress
import re
from urllib.parse import urlsplit

from openbook.access.errors import ForbiddenError
from openbook.errors import InputError

_ORIGIN = re.compile(r"https?://(?:\*\.)?(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?", re.ASCII | re.IGNORECASE)


def is_loopback(host: str) -> bool:
    """Whether a host name or address, without a port, can only mean this machine."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refuse_cross_site(method: str, fetch_site: str | None) -> None:
    """Refuse anything but a read if the `Sec-Fetch-Site` header says that another site sent it.

    Behind a proxy that signs users in by cookie, another site's form would arrive with their rights.
    """
    if method not in ("GET", "HEAD") and fetch_site not in (None, "none", "same-origin"):
        raise ForbiddenError("A page of another site may not call this server.")


def require_local_origin(host: str, origin: str | None) -> None:
    """Let through only this machine's programs and the server's own page, by the `Host` and `Origin` headers.

    `Host` stops a site whose name has been pointed at 127.0.0.1 (DNS rebinding), and `Origin` one that calls across.
    """
    name, _, port = host.rpartition(":")
    if not port.isdecimal():
        name = host
    if not is_loopback(name) or origin not in (None, f"http://{host}"):
        raise ForbiddenError("With no keys, only this machine's own programs and page are served. Create a key.")


def require_own_origin(host: str, origin: str | None, own_url: str) -> None:
    """Refuse a request that another site's page sent with a user's cookie.

    `Sec-Fetch-Site` does not come over plain HTTP, and the cookie's `SameSite` lets a sibling domain through.
    """
    own = urlsplit(own_url)
    if origin not in (None, f"{own.scheme}://{own.netloc}", f"https://{host}", f"http://{host}"):
        raise ForbiddenError("A page of another site may not call this server.")


def path_on_this_site(address: str, home: str) -> str:
    """The address if it is a path, and else `home`. Browsers read \\ as /, and drop tabs and line breaks."""
    return address if re.fullmatch(r"/(?!/)[!-\[\]-~]{0,2000}", address) else home


def checked_public_url(url: str) -> str:
    """The `public_url` as it may stand in a header, with no `/` at the end."""
    if not re.fullmatch(rf"{_ORIGIN.pattern}[\w./~%-]*", url, _ORIGIN.flags) or "*" in url:
        raise InputError(f"`public_url` is {url!r}. Write it as https://ask.example.com, with a path if it has one.")
    return url.rstrip("/")


def checked_origins(origins: tuple[str, ...], setting_name: str) -> list[str]:
    """A setting's origins as they may stand in a header."""
    for origin in origins:
        if not _ORIGIN.fullmatch(origin.removesuffix("/")):
            raise InputError(
                f"`{setting_name}` holds {origin!r}. Write each as https://help.example.com, with no path."
            )
    return [origin.removesuffix("/") for origin in origins]
