"""Who is calling, with no server."""

import pytest

from openbook.access.callers import OWNER
from openbook.access.errors import ForbiddenError, UnauthenticatedError
from openbook.access.gate import Credentials, Gate
from openbook.access.sites import refuse_cross_site
from openbook.api.backend import Backend
from openbook.errors import InputError


@pytest.fixture
def kb(tmp_path):
    with Backend(tmp_path / "kb", embedder="none") as opened:
        opened.create()
        yield opened


def identify(kb, credentials, *, is_loopback):
    return Gate(kb.store, kb.settings(), "http://localhost:8000", is_loopback=is_loopback).identify(credentials)


def bearer(kb, *groups, write=False, admin=False, delegate=False):
    return "Bearer " + kb.keys.create("ana", groups, write=write, admin=admin, delegate=delegate)[1]


def is_allowed(check, *arguments, **options):
    try:
        check(*arguments, **options)
    except ForbiddenError:
        return False
    return True


@pytest.mark.parametrize(("write", "admin"), [(False, False), (True, False), (False, True)])
def test_a_key_gives_its_groups_and_rights(kb, write, admin):
    caller = identify(kb, Credentials(bearer(kb, "hr", write=write, admin=admin)), is_loopback=False)
    assert (caller.kind, caller.name, caller.groups) == ("key", "ana", ("hr",))
    assert (is_allowed(caller.require, "write"), is_allowed(caller.require, "admin")) == (write, admin)


def test_a_key_with_no_groups_is_not_the_owner(kb):
    assert identify(kb, Credentials(bearer(kb, admin=True)), is_loopback=True).groups == ()


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic {secret}", "{secret}"])
def test_anything_but_a_bearers_secret_is_unauthenticated(kb, authorization):
    secret = bearer(kb).split()[1]
    with pytest.raises(UnauthenticatedError, match="keys create"):
        identify(kb, Credentials(authorization.format(secret=secret), host="localhost"), is_loopback=True)


def test_there_is_an_owner_only_on_loopback_and_before_the_first_key(kb):
    local = Credentials(host="localhost")
    assert identify(kb, local, is_loopback=True) == OWNER
    with pytest.raises(UnauthenticatedError):
        identify(kb, local, is_loopback=False)
    bearer(kb)
    kb.keys.revoke("ana")
    with pytest.raises(UnauthenticatedError):
        identify(kb, local, is_loopback=True)


@pytest.mark.parametrize(
    ("headers", "groups"),
    [
        ([], ()),
        ([""], ()),
        (["hr"], ("hr",)),
        ([" sales , hr "], ("hr",)),
        (["HR, hr-admin"], ()),
        (["a%2Cb"], ("a,b",)),
        (["a,b"], ()),
        (["l%C3%A9gal"], ("légal",)),
        (["le%CC%81gal"], ("légal",)),
        (["légal".encode().decode("latin-1")], ("légal",)),
    ],
)
def test_a_delegate_gets_the_named_groups_that_are_its_own(kb, headers, groups):
    proxy = bearer(kb, "hr", "légal", "a,b", delegate=True)
    assert identify(kb, Credentials(proxy, headers), is_loopback=False).groups == groups


def test_only_a_delegate_names_groups(kb):
    with pytest.raises(ForbiddenError, match="--delegate"):
        identify(kb, Credentials(groups_headers=["hr"], host="localhost"), is_loopback=True)
    with pytest.raises(ForbiddenError, match="--delegate"):
        identify(kb, Credentials(bearer(kb, "hr"), ["hr"]), is_loopback=True)


def test_a_second_groups_header_is_an_error(kb):
    with pytest.raises(InputError, match="came twice"):
        identify(kb, Credentials(bearer(kb, "hr", delegate=True), ["hr", "hr"]), is_loopback=True)


@pytest.mark.parametrize(
    ("host", "origin", "allowed"),
    [
        ("localhost", None, True),
        ("127.0.0.1:8000", "http://127.0.0.1:8000", True),
        ("[::1]", None, True),
        ("[::1]:8000", None, True),
        ("", None, False),
        ("other.example:8000", "http://other.example:8000", False),
        ("127.0.0.1.other.example", None, False),
        ("localhost:8000", "http://localhost:8001", False),
        ("localhost:8000", "null", False),
    ],
)
def test_the_owner_calls_from_this_machines_programs_or_the_servers_page(kb, host, origin, allowed):
    assert is_allowed(identify, kb, Credentials(host=host, origin=origin), is_loopback=True) == allowed


@pytest.mark.parametrize(
    ("method", "fetch_site", "allowed"),
    [
        ("POST", None, True),
        ("POST", "none", True),
        ("POST", "same-origin", True),
        ("GET", "cross-site", True),
        ("POST", "same-site", False),
        ("DELETE", "cross-site", False),
    ],
)
def test_another_site_may_only_link_here(method, fetch_site, allowed):
    assert is_allowed(refuse_cross_site, method, fetch_site) == allowed
