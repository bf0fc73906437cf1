"""A real OpenID Connect provider on loopback: npm's oidc-provider."""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.databases import free_port
from tests.support.node import node_package
from tests.support.serving import serving

SECRET = "a secret: with/odd+characters"
ACCOUNTS = {
    "ana": {"email": "Ana@example.com", "email_verified": True, "groups": ["staff", "hr", "editors"]},
    "sam": {"email": "sam@example.com", "email_verified": True, "groups": ["staff"]},
    "ida": {"email": "ida@example.com", "email_verified": True, "groups": ["staff", "editors", "it"]},
    "eve": {"email": "ana@example.com", "email_verified": False, "groups": ["user:ana@example.com"]},
    "max": {"email": "max@example.com", "email_verified": True, "hasgroups": True},
}
RIGHTS = ("--write-groups", "editors", "--admin-groups", "it")


def new_key():
    return rsa.generate_private_key(65537, 2048)


class Provider:
    def __init__(self, redirect_uri):
        self.redirect_uri, self.key, self.port = redirect_uri, new_key(), free_port()
        self.issuer = f"http://127.0.0.1:{self.port}"

    def start(self, key_id="first"):
        node_package("oidc-provider")
        self.key_id = key_id
        jwk = jwt.algorithms.RSAAlgorithm.to_jwk(self.key, as_dict=True) | {"kid": key_id}
        del jwk["key_ops"]
        config = {"port": self.port, "redirect_uri": self.redirect_uri, "secret": SECRET, "accounts": ACCOUNTS}
        command = ["node", Path(__file__).with_name("oidc_provider.js"), json.dumps(config | {"jwk": jwk})]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert "ready\n" in self._process.stdout

    def stop(self):
        self._process.kill()
        self._process.communicate()

    def token(self, account="ana", key=None, **changes):
        """A bearer token signed with the provider's key. A claim that is changed to None is left out."""
        claims = {"iss": self.issuer, "aud": "openbook", "sub": account, "exp": time.time() + 600}
        claims = {name: value for name, value in (claims | ACCOUNTS[account] | changes).items() if value is not None}
        return jwt.encode(claims, key or self.key, "RS256", {"kid": self.key_id})

    def authorize(self, url, account):
        """Fill in the provider's forms, as a browser would. Returns the address that it sends the user back to."""
        with httpx.Client(base_url=self.issuer, trust_env=False) as browser:
            response = browser.get(url)
            while not response.headers.get("location", "").startswith(self.redirect_uri):
                if response.is_redirect:
                    response = browser.get(response.headers["location"])
                else:
                    [prompt] = re.findall(r'name="prompt" value="(\w+)"', response.text)
                    response = browser.post(response.url, data={"prompt": prompt, "login": account, "password": "x"})
            return response.headers["location"]


@contextmanager
def serving_with_sign_in(folder, *arguments, location=None):
    """A server whose users sign in at `server.provider`."""
    port = free_port()
    provider = Provider(f"http://127.0.0.1:{port}/auth/callback")
    provider.start()
    flags = "--port", str(port), "--oidc-issuer", provider.issuer, "--oidc-client-id", "openbook", *RIGHTS, *arguments
    try:
        with serving(folder, *flags, location=location, env={"OPENBOOK_OIDC_CLIENT_SECRET": SECRET}) as server:
            server.provider = provider
            yield server
    finally:
        provider.stop()
