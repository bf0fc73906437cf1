"""Sessions and bearer tokens, against a real OpenID Connect provider."""

import base64
import json
import time
from urllib.parse import parse_qs, urlsplit

import httpx
import jwt
import pytest

from openbook import Document
from openbook.access.errors import ForbiddenError
from openbook.access.users import user_from
from openbook.config.settings import Settings
from openbook.errors import InputError
from tests.support.oidc import SECRET, Provider, new_key
from tests.support.serving import until

DOCUMENTS = [
    Document("all", "For all."),
    Document("hr", "For HR.", allow=["hr"]),
    Document("ana", "For Ana.", allow=["user:ana@example.com"]),
]


@pytest.fixture(scope="module")
def provider():
    provider = Provider("http://127.0.0.1/auth/callback")
    provider.start()
    yield provider
    provider.stop()


@pytest.fixture
def new_site(new_app, provider, monkeypatch):
    monkeypatch.setenv("OPENBOOK_OIDC_CLIENT_SECRET", SECRET)

    def new(*location, **settings):
        oidc = {"oidc_issuer": provider.issuer, "oidc_client_id": "openbook"}
        app = new_app(
            *location, **oidc | {"write_groups": "editors", "admin_groups": "it, user:Sam@example.com"} | settings
        )
        app.kb.add(DOCUMENTS)
        return app

    return new


def begin(client, provider, account, **parameters):
    """The address that the provider sends this client back to."""
    return provider.authorize(client.get("/auth/login", params=parameters).headers["location"], account)


def signed_in(app, provider, account):
    client = app.client()
    assert client.get(begin(client, provider, account)).status_code == 303
    return client


def visible(client):
    return [document["id"] for document in client.get("/v1/documents").json()["documents"]]


def test_a_user_sees_their_groups_and_their_verified_address(new_site, provider):
    app = new_site()
    assert app.client().get("/v1/me").status_code == 401  # though it is on loopback, with no keys
    expected = {
        "ana": (["all", "ana", "hr"], True, False, ""),
        "sam": (["all"], False, True, ""),
        "eve": (["all"], False, False, ""),  # she gives Ana's address, unverified, and names a group after it
        "max": (["all"], False, False, "too many groups"),
    }
    for account, (ids, may_write, is_admin, notice) in expected.items():
        for client in (signed_in(app, provider, account), app.client(provider.token(account))):
            me = client.get("/v1/me").json()
            assert (visible(client), me["write"], me["admin"]) == (ids, may_write, is_admin)
            assert notice in me["notice"] if notice else me["notice"] is None
    assert visible(app.user("a key", "hr")) == ["all", "hr"]


def test_a_session_is_a_hidden_cookie_that_ends(new_site, provider, location):
    app = new_site(location)
    client = app.client()
    cookies = client.get(begin(client, provider, "ana")).headers.get_list("set-cookie")
    assert all("HttpOnly" in cookie and "SameSite=lax" in cookie for cookie in cookies)
    [(name, secret)] = client.cookies.items()
    stolen = app.client(Cookie=f"{name}={secret}")
    assert stolen.get("/v1/me").status_code == 200
    assert (
        new_site(location, oidc_domains="example.org").client(Cookie=f"{name}={secret}").get("/v1/me").status_code
        == 401
    )
    assert client.post("/auth/logout").status_code == 303
    assert (client.get("/v1/me").status_code, stolen.get("/v1/me").status_code) == (401, 401)
    events = signed_in(app, provider, "sam").get("/v1/admin/audit").json()["events"]
    assert [(event["actor"], event["action"]) for event in events if event["actor"]] == [
        ("sam@example.com", "signed_in"),
        ("ana@example.com", "signed_out"),
        ("ana@example.com", "signed_in"),
    ]
    brief = new_site(location, session_hours=0.0003)
    client = brief.client()
    kept = brief.client(Cookie=client.get(begin(client, provider, "ana")).headers["set-cookie"].partition(";")[0])
    until(lambda: kept.get("/v1/me").status_code == 401)


def test_another_site_cannot_use_a_session(new_site, provider):
    client = signed_in(new_site(), provider, "ana")
    for headers in ({"Origin": "http://wiki.example.com"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.delete("/v1/documents/all", headers=headers).status_code == 403
        assert client.post("/auth/logout", headers=headers).status_code == 403
    assert client.get("/auth/logout", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client.delete("/v1/documents/all", headers={"Origin": "http://127.0.0.1"}).status_code == 200


def test_a_callback_works_once_and_only_in_the_browser_that_began_it(new_site, provider):
    app = new_site()
    client, other = app.client(), app.client()
    callback = begin(client, provider, "ana")
    cookies = dict(client.cookies)
    other.get("/auth/login")
    refused = other.get(callback)
    assert (refused.status_code, "another browser" in refused.text, other.get("/v1/me").status_code) == (401, True, 401)
    [state] = parse_qs(urlsplit(callback).query)["state"]
    cancelled = client.get("/auth/callback", params={"state": state, "error": "<b>access_denied"})
    assert (cancelled.status_code, "<b>" in cancelled.text) == (403, False)
    assert client.get(callback).status_code == 303
    other.cookies.update(cookies)
    assert other.get(callback).status_code == 401


def test_the_return_address_stays_on_this_site(new_site, provider):
    client = new_site().client()
    kept = ["/#/c/abc?doc=a%2Fb", "/docs"]
    elsewhere = [
        "//example.org",
        "/\\example.org",
        "/\t/example.org",
        "https://example.org",
        "javascript:1",
        " //a",
        "",
    ]
    for address in kept + elsewhere:
        arrived = client.get(begin(client, provider, "sam", next=address)).headers["location"]
        assert arrived == (address if address in kept else "/")


def test_a_token_that_is_not_the_providers_for_this_server_gets_401(new_site, provider):
    app = new_site(oidc_audience="api://openbook")
    good = provider.token()
    claims = jwt.decode(good, options={"verify_signature": False})
    header, _, signature = good.split(".")
    forged = base64.urlsafe_b64encode(json.dumps(claims | {"groups": ["it"]}).encode()).decode().rstrip("=")
    bad = [
        provider.token(exp=time.time() - 30),
        provider.token(exp=None),
        provider.token(nbf=time.time() + 600),
        provider.token(aud="another"),
        provider.token(aud=None),
        provider.token(iss="http://127.0.0.1:1"),
        provider.token(sub=None),
        provider.token(key=new_key()),
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, SECRET * 2, "HS256", {"kid": provider.key_id}),
        f"{header}.{forged}.{signature}",
        "a.b.c",
        "opaque",
    ]
    assert [app.client(token).get("/v1/me").status_code for token in bad] == [401] * len(bad)
    for audience in ("openbook", "api://openbook", ["other", "openbook"], "http://127.0.0.1/mcp"):
        assert app.client(provider.token(aud=audience)).get("/v1/me").status_code == 200


def test_an_mcp_client_finds_the_provider_and_gets_a_token_for_this_server(new_site, provider):
    app = new_site()
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_documents", "arguments": {}}}
    refused = app.client().post("/mcp", json=call)
    metadata = app.client().get(refused.headers["WWW-Authenticate"].split('"')[1]).json()
    assert (refused.status_code, metadata["authorization_servers"]) == (401, [provider.issuer])
    verifier = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
    request = {"client_id": "openbook", "redirect_uri": provider.redirect_uri, "resource": metadata["resource"]}
    challenge = {"code_challenge": "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM", "code_challenge_method": "S256"}
    url = httpx.URL(f"{provider.issuer}/auth", params=request | challenge | {"response_type": "code", "scope": "ask"})
    [code] = parse_qs(urlsplit(provider.authorize(url, "ana")).query)["code"]
    form = request | {
        "grant_type": "authorization_code",
        "code": code,
        "code_verifier": verifier,
        "client_secret": SECRET,
    }
    token = httpx.post(f"{provider.issuer}/token", data=form, trust_env=False).json()["access_token"]
    listed = app.client(token, Accept="application/json, text/event-stream").post("/mcp", json=call).json()
    assert listed["result"]["structuredContent"]["total"] == 3


def test_each_user_has_a_rate_limit_and_conversations_of_their_own(new_site, provider):
    app = new_site(requests_per_minute=2)
    signed_in(app, provider, "ana").post("/v1/ask", json={"question": "Who?", "conversation": "c"})
    ana, sam = app.client(provider.token("ana")), app.client(provider.token("sam"))
    assert [client.get("/v1/conversations/c").status_code for client in (ana, ana, sam)] == [200, 429, 404]


def test_a_provider_that_is_down_signs_nobody_out_and_a_new_key_is_fetched(new_site):
    provider = Provider("http://127.0.0.1/auth/callback")
    provider.start()
    app = new_site(oidc_issuer=provider.issuer)
    client, old_token = signed_in(app, provider, "ana"), provider.token()
    provider.stop()
    assert client.get("/v1/me").status_code == 200
    fresh = new_site(oidc_issuer=provider.issuer)
    assert (fresh.client(old_token).get("/v1/me").status_code, fresh.client().get("/auth/login").status_code) == (
        502,
        502,
    )
    provider.key = new_key()
    provider.start("second")
    try:
        assert [app.client(token).get("/v1/me").status_code for token in (provider.token(), old_token)] == [200, 401]
    finally:
        provider.stop()


def test_behind_a_proxy_the_cookies_are_secure_and_the_addresses_public(new_site):
    login = new_site(public_url="https://example.com/ask/").client().get("/auth/login")
    assert parse_qs(urlsplit(login.headers["location"]).query)["redirect_uri"] == [
        "https://example.com/ask/auth/callback"
    ]
    assert login.headers["set-cookie"].startswith("__Host-") and "Secure" in login.headers["set-cookie"]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"oidc_issuer": "https://id.example.com"}, "oidc_client_id"),
        ({"oidc_issuer": "http://id.example.com", "oidc_client_id": "a"}, "https://"),
        ({"oidc_issuer": "id.example.com", "oidc_client_id": "a"}, "https://"),
        ({"oidc_issuer": "https://accounts.google.com", "oidc_client_id": "a"}, "oidc_domains"),
        ({"public_url": "example.com"}, "https://ask.example.com"),
        ({"widget_origins": "https://example.com/help"}, "with no path"),
        ({"widget_origins": "https://a.example; script-src *"}, "with no path"),
    ],
)
def test_unsafe_settings_stop_the_server(new_app, settings, remedy):
    with pytest.raises(InputError, match=remedy):
        new_app(**settings)


ANA = {"email": "ana@example.com", "email_verified": True}


@pytest.mark.parametrize(
    ("claims", "settings", "groups", "notice"),
    [
        ({"groups": ["hr"], **ANA}, {}, ["hr", "user:ana@example.com"], None),
        ({"groups": "hr", "email": "ana@example.com", "email_verified": "false"}, {}, ["hr"], None),
        ({"groups": ["/hr", "/eng/web", 7, ""]}, {}, ["/eng/web", "/hr", "eng/web", "hr"], None),
        ({"groups": ["/user:ana@example.com", "USER:ana@example.com"]}, {}, ["/user:ana@example.com"], None),
        ({"groups": []}, {}, [], None),
        (ANA, {}, ["user:ana@example.com"], "no groups"),
        ({"groups": {"hr": True}}, {}, [], "no groups"),
        ({"_claim_names": {"groups": "src1"}}, {}, [], "too many groups"),
        ({"email": "ana@example.com", "preferred_username": "ana@example.com", "groups": []}, {}, [], None),
        ({"email": "ana@example.com", "xms_edov": True, "groups": []}, {}, ["user:ana@example.com"], None),
        (
            {"realm_access": {"roles": ["hr"]}, "groups": ["x"]},
            {"oidc_groups_claim": "realm_access.roles"},
            ["hr"],
            None,
        ),
        ({"https://example.com/groups": ["hr"]}, {"oidc_groups_claim": "https://example.com/groups"}, ["hr"], None),
    ],
)
def test_the_claims_of_each_kind_of_provider(claims, settings, groups, notice):
    user = user_from({"iss": "i", "sub": "s"} | claims, Settings(**settings))
    assert (user.groups, user.notice and notice in user.notice) == (groups, notice and True)


@pytest.mark.parametrize(
    ("claims", "is_google", "is_admitted"),
    [
        (ANA, False, True),
        (ANA | {"email_verified": False}, False, False),
        (ANA | {"email": "ana@example.com.example.org"}, False, False),
        (ANA | {"hd": "example.com"}, True, True),
        (ANA, True, False),  # a private Google account with a work address
    ],
)
def test_only_the_listed_domains_may_sign_in(claims, is_google, is_admitted):
    arguments = {"iss": "i", "sub": "s"} | claims, Settings(oidc_domains=("Example.com",))
    if is_admitted:
        assert user_from(*arguments, is_google=is_google).name == "ana@example.com"
    else:
        with pytest.raises(ForbiddenError):
            user_from(*arguments, is_google=is_google)
