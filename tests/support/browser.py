"""A real Chromium, and what a user does on the page."""

import json
import shutil
from contextlib import contextmanager
from dataclasses import asdict

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.node import node_package

PHONE = {"width": 390, "height": 800}
expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def enter_key(page, server, key):
    page.goto(server.url)
    page.get_by_label("Your key").fill(key)
    page.keyboard.press("Enter")


def log_in(page, account):
    """From the page's "Sign in", through the provider's own forms, and back."""
    page.get_by_role("link", name="Sign in").click()
    page.locator("[name=login]").fill(account)
    page.locator("[name=password]").fill("any")
    page.keyboard.press("Enter")
    button(page, "Continue").click()
    expect(page.locator(".layout")).to_be_visible()
    return page


def send(page, question):
    """Ask, and return the turn without waiting for its answer."""
    count = page.locator("article").count()
    page.get_by_label("Question").fill(question)
    page.get_by_label("Question").press("Enter")
    return page.locator("article").nth(count)


def ask(page, question):
    turn = send(page, question)
    expect(turn.get_by_text("How this was found")).to_be_visible(timeout=300_000)
    return turn


def shown(page, answer):
    """The turn that the page makes of an answer which a test has written."""
    page.route("**/v1/ask", lambda route: route.fulfill(body=f"data: {json.dumps(asdict(answer))}\n\n"), times=1)
    return ask(page, "What?")


def assert_accessible(page):
    """axe-core finds nothing serious, and nothing is wider than the screen: wide and light, and narrow and dark."""
    page.evaluate((node_package("axe-core") / "axe.min.js").read_text())
    size = page.viewport_size
    for viewport, scheme in ((PHONE, "dark"), (size, "light")):
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        violations = page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })")["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
        assert page.evaluate(
            "[...document.querySelectorAll('html, .scroller')].every((e) => e.scrollWidth <= e.clientWidth)"
        )
