"""`serve`, `mcp`, `slack` and `keys`."""

import json
import os
import signal
import threading
from argparse import Namespace
from dataclasses import asdict
from importlib import resources
from pathlib import Path

from openbook.access import sites
from openbook.api.backend import Backend
from openbook.api.backend_view import BackendView
from openbook.cli import options
from openbook.cli.background import syncing
from openbook.cli.terminal import say, say_json, say_table, tell
from openbook.core.extras import import_extra
from openbook.errors import InputError

_RIGHTS = ("write", "admin", "delegate")


def serve(args: Namespace) -> bool:
    from openbook.server import running
    from openbook.server.service import Service

    with options.open_knowledge_base(args) as kb:
        is_loopback = sites.is_loopback(args.host)
        if not is_loopback and not kb.keys.all() and not kb.settings().oidc_issuer:
            raise InputError(
                f"With no keys, anyone who reached {args.host or 'this machine'} would see every document. "
                "Run `openbook keys create NAME` first, set `oidc_issuer`, or leave --host out."
            )
        with running.bind(args.host, args.port) as bound:
            feedback_file = args.feedback and Path(args.feedback)
            service = Service(kb, url=running.url_of(bound), is_loopback=is_loopback, feedback_file=feedback_file)
            with syncing(kb, args, service.show_indexing, service.end_indexing):
                kb.load_models()
                running.serve(service, bound, lambda url: _say_ready(url, as_json=args.json))
    return True


def _say_ready(url: str, *, as_json: bool) -> None:
    print(json.dumps({"url": url}) if as_json else f"Ready on {url}. Ctrl-C stops.", flush=True)


def mcp(args: Namespace) -> bool:
    from openbook.server.service import Service
    from openbook.server.tools import mcp_server

    with options.open_knowledge_base(args) as kb:
        kb.require_created()
        _view(kb, args)  # a wrong key is an error before the first call
        mcp_server(Service(kb), lambda _: _view(kb, args)).run("stdio")
    return True


def _view(kb: Backend, args: Namespace) -> BackendView:
    """What the key in OPENBOOK_KEY may see, narrowed by --as. It is looked up on each call, as it may be revoked."""
    if (secret := os.environ.get("OPENBOOK_KEY")) is None:
        return options.view(kb, args)
    if (api_key := kb.keys.find(secret.strip())) is None:
        raise InputError("OPENBOOK_KEY is not a valid key. `openbook keys create NAME` makes one.")
    return kb.view(api_key.groups).within(args.groups)


def slack(args: Namespace) -> bool:
    if args.manifest:
        print(resources.files("openbook.integrations.slack").joinpath("manifest.yaml").read_text("utf-8"), end="")
        return True
    bot = import_extra("openbook.integrations.slack.bot", "slack").Bot
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with options.open_knowledge_base(args) as kb:
        kb.require_created()
        kb.load_models()
        bot(kb).run(lambda: print("Connected to Slack. Ctrl-C stops.", flush=True), stop)
    return True


def keys(args: Namespace) -> bool:
    if (args.name is None) != (args.action == "list"):
        raise InputError("Write `openbook keys create NAME`, `openbook keys list` or `openbook keys revoke NAME`.")
    with Backend.unchecked(options.location(args), **options.settings(args)) as kb:
        {"create": _create, "list": _list, "revoke": _revoke}[args.action](kb, args)
    return True


def _create(kb: Backend, args: Namespace) -> None:
    rights = {right: getattr(args, right) for right in _RIGHTS}
    api_key, secret = kb.keys.create(args.name, args.group or [], **rights)
    if args.json:
        say_json(asdict(api_key) | {"key": secret})
        return
    say(secret)
    groups = ", ".join(api_key.groups)
    seen = f"public documents, and those for {groups}" if groups else "only public documents"
    tell(f"This is the only time that the key is shown. It sees {seen}.")


def _list(kb: Backend, args: Namespace) -> None:
    api_keys = kb.keys.all()
    if args.json:
        say_json(api_keys)
    elif api_keys:
        rows = []
        for api_key in api_keys:
            rights = [right for right in _RIGHTS if getattr(api_key, right)]
            rows.append((api_key.name, ", ".join(api_key.groups), ", ".join(rights), api_key.created))
        say_table(("name", "groups", "rights", "created"), rows)
    else:
        tell("No keys.")


def _revoke(kb: Backend, args: Namespace) -> None:
    kb.keys.revoke(args.name)
    if args.json:
        say_json({"revoked": args.name})
    else:
        say(f"Revoked {args.name}.")
