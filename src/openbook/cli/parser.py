"""The commands and their flags. docs/commands.md is generated from these."""

import argparse
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

from openbook import __version__
from openbook.config.settings import FIELDS, spelled
from openbook.errors import InputError
from openbook.text.urls import without_secrets


class Parser(argparse.ArgumentParser):
    """An argument parser that raises InputError, and knows its commands."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # an abbreviation would break when a flag is added
        self.commands: dict[str, Parser] = {}
        self._is_intermixing = False

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{without_secrets(message[1:])}. See `{self.prog} --help`.")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Lets flags stand between a question and its paths."""
        if self.commands or self._is_intermixing or "--" in args:
            return super().parse_known_args(args, namespace)
        self._is_intermixing = True
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self._is_intermixing = False


def build_parser() -> Parser:
    """The parser of all commands. Each one's handler is `module:function` in this package, imported when it runs."""
    parser = Parser(
        prog="openbook",
        description="Answers questions from your own documents, cites the exact text, and says when it doesn't know.",
        epilog='Start with: openbook ask "How much leave do I get?" path/to/documents',
    )
    parser.add_argument("--version", action="version", version=f"openbook {__version__}")
    parser.add_argument("--kb", help=argparse.SUPPRESS)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str, usage: str = "") -> Parser:
        added = subparsers.add_parser(name, help=summary, description=summary, usage=f"%(prog)s {usage}[options]")
        added.set_defaults(handler=handler)
        parser.commands[name] = added
        return added

    index = command("index", "indexing:index", "Sync folders, files and addresses; with none, all.", "[PATH...] ")
    _index_flags(index)
    index.add_argument("--watch", action="store_true", help="Go on syncing as sources change, until stopped.")
    _ask_flags(command("ask", "asking:ask", "Answer a question, with citations.", "QUESTION [PATH...] "))
    _explain_flags(command("chat", "chatting:chat", "Ask one question after another, with follow-ups."))
    _search_flags(command("search", "asking:search", "Find the passages that best match a query.", "QUERY "))
    _filter_flags(command("list", "inspecting:list_documents", "List the documents' ids."))
    _show_flags(command("show", "inspecting:show", "Print a document as it was read.", "ID "))
    _remove_flags(command("remove", "indexing:remove", "Remove documents, or a whole source.", "[ID...] "))
    _status_flags(command("status", "inspecting:status", "Show counts, sources, and the settings that were changed."))
    check = command("check", "indexing:check", "Compare the search indexes with the documents, and repair them.")
    check.add_argument("--rebuild", action="store_true", help="Build them again even if they look right.")
    check.add_argument("--compact", action="store_true", help="Take removed text off the disk, and free its space.")
    copy = command("copy", "indexing:copy", "Move or back up a knowledge base, even while it is in use.", "FROM TO ")
    copy.add_argument("source", metavar="FROM", help="A folder or a postgresql:// URL.")
    copy.add_argument("target", metavar="TO", help="A new folder, or a URL whose schema is new.")
    command("reindex", "indexing:reindex", "Change the embedder or the chunking, from the stored text.")
    _why_flags(command("why", "evaluating:why", "Say which stage lost an answer, and what to change.", "QUESTION "))
    _eval_flags(command("eval", "evaluating:run_eval", "Score retrieval and generation apart.", "QUESTIONS "))
    _tune_flags(command("tune", "evaluating:tune", "Find better retrieval settings for a question set.", "QUESTIONS "))
    _calibrate_flags(command("calibrate", "evaluating:calibrate", "Set the refusal threshold.", "[QUESTIONS] "))
    _draft_flags(command("questions", "evaluating:draft", "Have an LLM draft a question set from the documents."))
    _serve_flags(command("serve", "serving:serve", "Serve the web page, the HTTP API and MCP.", "[PATH...] "))
    _group_flag(command("mcp", "serving:mcp", "Serve MCP on standard input and output, for an agent."))
    _slack_flags(command("slack", "serving:slack", "Answer in Slack."))
    _key_flags(command("keys", "serving:keys", "Create, list or revoke the server's keys.", "ACTION [NAME] "))
    for added in parser.commands.values():
        _common_flags(added)
    return parser


def _common_flags(parser: Parser) -> None:
    parser.add_argument(
        "--kb",
        metavar="LOCATION",
        default=argparse.SUPPRESS,
        help="The knowledge base. By default OPENBOOK_KB, or the nearest .openbook here or above.",
    )
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
    group = parser.add_argument_group("settings")
    for name, setting in FIELDS.items():
        flags = [f"--{name.replace('_', '-')}"]
        if name == "k":
            flags.append("-k")
        help_text = setting.metadata["help"] + (
            "" if setting.default is None else f" Default: {spelled(setting.default)}."
        )
        if setting.metadata["kind"] is bool:
            group.add_argument(*flags, action=argparse.BooleanOptionalAction, help=help_text)
        else:
            group.add_argument(*flags, metavar=_metavar(setting.metadata), help=help_text)


def _metavar(about: Mapping[str, Any]) -> str:
    """What stands for a setting's value in the help."""
    if "choices" in about:
        return "|".join(about["choices"])
    if "method" in about:
        return "MODEL"
    return "N" if about["kind"] in (int, float) else "TEXT"


def _index_flags(parser: Parser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="Folders, files or addresses to sync.")
    parser.add_argument("--name", help="The source's name, which starts its ids. Also points a source at a new path.")
    access = parser.add_mutually_exclusive_group()
    access.add_argument("--allow", action="append", metavar="GROUP", help="Only this group may see them. Repeatable.")
    access.add_argument("--public", action="store_true", help="Everyone may see them.")
    parser.add_argument("--metadata", action="append", metavar="KEY=VALUE", help="Metadata for them. Repeatable.")
    parser.add_argument("--include", action="append", metavar="PATTERN", help="Only files that match. Repeatable.")
    parser.add_argument("--exclude", action="append", metavar="PATTERN", help="No files that match. Repeatable.")
    parser.add_argument("--base-url", metavar="URL", help="Where the folder is on the web, for citations' links.")
    parser.add_argument(
        "--password", metavar="TEXT", help="Opens locked files. OPENBOOK_PASSWORD keeps it out of `ps`."
    )
    parser.add_argument("--force", action="store_true", help="Go on even if most of a source would be removed.")


def _ask_flags(parser: Parser) -> None:
    parser.add_argument("question", metavar="QUESTION", help="What you want to know.")
    _index_flags(parser)
    _explain_flags(parser)
    parser.add_argument("--show-prompt", action="store_true", help="Print what the LLM would be sent, and don't ask.")


def _serve_flags(parser: Parser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="Any but loopback needs a key or sign-in. Default: 127.0.0.1."
    )
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="0 takes a free one. Default: 8000.")
    parser.add_argument("--watch", action="store_true", help="Go on syncing as sources change.")
    parser.add_argument(
        "--feedback", metavar="FILE", help="Where complaints go. Default: feedback.jsonl in the folder."
    )
    _index_flags(parser)


def _slack_flags(parser: Parser) -> None:
    parser.add_argument("--manifest", action="store_true", help="Print the Slack app to create, and stop.")


def _key_flags(parser: Parser) -> None:
    parser.add_argument(
        "action", choices=("create", "list", "revoke"), metavar="ACTION", help="create, list or revoke."
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="Who or what holds the key.")
    parser.add_argument("--group", action="append", metavar="GROUP", help="It sees this group's documents. Repeatable.")
    parser.add_argument("--write", action="store_true", help="It may add, replace and delete what it sees.")
    parser.add_argument("--admin", action="store_true", help="It may use the admin's view, and read /metrics.")
    parser.add_argument("--delegate", action="store_true", help="It names each end user's groups, within its own.")


def _search_flags(parser: Parser) -> None:
    parser.add_argument("query", metavar="QUERY", help="Any text.")
    _explain_flags(parser)


def _explain_flags(parser: Parser) -> None:
    _filter_flags(parser)
    parser.add_argument("--explain", action="store_true", help="Show each stage's ranks and times.")


def _show_flags(parser: Parser) -> None:
    parser.add_argument("id", metavar="ID", help="A document's id.")
    parser.add_argument("--chunks", action="store_true", help="Show how it was cut.")
    _group_flag(parser)


def _status_flags(parser: Parser) -> None:
    parser.add_argument("--all-settings", action="store_true", help="Also show those that have their default.")
    _group_flag(parser)


def _remove_flags(parser: Parser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="Documents' ids.")
    parser.add_argument("--source", metavar="NAME", help="Remove this source, its documents and its permissions.")


def _why_flags(parser: Parser) -> None:
    parser.add_argument("question", metavar="QUESTION", help="A question that got a wrong answer.")
    expected = parser.add_mutually_exclusive_group(required=True)
    expected.add_argument("--expect", metavar="TEXT", help="The right answer, in the document's words.")
    expected.add_argument("--expect-refusal", action="store_true", help="The documents don't answer it.")
    parser.add_argument("--doc", metavar="ID", help="The document that holds the text, if others do too.")
    _filter_flags(parser)


def _question_set_flags(parser: Parser, nargs: str | None = None) -> None:
    parser.add_argument("questions", nargs=nargs, metavar="QUESTIONS", help="CSV, JSON Lines, or a BEIR folder.")
    parser.add_argument("--split", metavar="NAME", help="Only the questions of this split.")
    parser.add_argument("--limit", type=int, metavar="N", help="Only a fixed sample of this many.")
    _group_flag(parser)


def _eval_flags(parser: Parser) -> None:
    _question_set_flags(parser)
    parser.add_argument("--retrieval-only", action="store_true", help="Search, and don't answer.")
    parser.add_argument("--min", action="append", metavar="METRIC=VALUE", help="Exit 1 if it is missed. Repeatable.")
    parser.add_argument("--judge", metavar="MODEL", help="An LLM that grades each answer against the expected one.")
    parser.add_argument("--baseline", metavar="RUN.json", help="Compare with what an earlier `eval --json` printed.")
    parser.add_argument("--html", metavar="FILE", help="Write the report as one page.")
    parser.add_argument("--csv", metavar="FILE", help="Write a row for each question.")


def _tune_flags(parser: Parser) -> None:
    _question_set_flags(parser)
    parser.add_argument("--minutes", type=float, default=15, metavar="N", help="The time to keep to. Default: 15.")
    parser.add_argument("--apply", action="store_true", help="Store the better settings, and reindex if need be.")


def _calibrate_flags(parser: Parser) -> None:
    _question_set_flags(parser, nargs="?")
    aim = parser.add_mutually_exclusive_group()
    aim.add_argument(
        "--answer",
        type=_share,
        default=0.9,
        metavar="SHARE",
        help="Answer this much of what can be answered. Default: 90%%.",
    )
    aim.add_argument(
        "--max-wrong", type=_share, metavar="SHARE", help="Keep wrong answers to this much of those given, such as 5%%."
    )
    parser.add_argument("--dry-run", action="store_true", help="Show the trade, and store nothing.")


def _draft_flags(parser: Parser) -> None:
    parser.add_argument("--count", type=int, default=50, metavar="N", help="How many to draft. Default: 50.")
    parser.add_argument("--output", metavar="FILE", help="A new .csv or .jsonl file. By default, JSON Lines on stdout.")
    _group_flag(parser)


def _share(text: str) -> float:
    with suppress(ValueError):
        share = float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)
        if 0 <= share <= 1:
            return share
    raise argparse.ArgumentTypeError(f"{text!r} is not a share, such as 0.9 or 90%")


def _filter_flags(parser: Parser) -> None:
    parser.add_argument(
        "--where", action="append", metavar="FILTER", help="""KEY=VALUE, or JSON such as '{"year": {"$gte": 2025}}'."""
    )
    _group_flag(parser)


def _group_flag(parser: Parser) -> None:
    parser.add_argument(
        "--as", dest="groups", action="append", metavar="GROUP", help="See only what this group may. Repeatable."
    )
