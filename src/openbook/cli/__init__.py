"""The `openbook` command: parse, call, show. Nothing heavy is imported until a command runs."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from openbook.cli.parser import build_parser
from openbook.errors import OpenbookError

DONE, NOT_ALL_WELL, ERROR, INTERRUPTED = 0, 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            _keep_every_character(stream)
    logging.basicConfig(format="%(message)s", handlers=[_StderrHandler()])
    try:
        args = build_parser().parse_args(argv)
        command = resolve_name(f"openbook.cli.{args.handler}")
        is_well = command(args)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `openbook list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE
    except KeyboardInterrupt:
        print("\nStopped. What was done is kept, and the same command goes on from there.", file=sys.stderr)
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("OPENBOOK_DEBUG"):
            raise
        print(f"openbook: {_error_message(error)}", file=sys.stderr)
        return ERROR
    return DONE if is_well else NOT_ALL_WELL


def _keep_every_character(stream: io.TextIOWrapper) -> None:
    """Write UTF-8 where Windows gives a pipe its code page, and escape what any other encoding lacks."""
    is_code_page = stream.encoding.startswith("cp") and not stream.isatty() and not os.environ.get("PYTHONIOENCODING")
    stream.reconfigure(encoding="utf-8" if is_code_page else None, errors="backslashreplace")


def _error_message(error: Exception) -> str:
    from openbook.cli.terminal import printable

    if isinstance(error, OpenbookError):
        return printable(str(error))
    if isinstance(error, OSError):
        return printable(f"{error}. Check the path, its permissions and the disk's free space.")
    return printable(f"unexpected {error!r:.300}. Please report this; OPENBOOK_DEBUG=1 shows where it happened.")


class _StderrHandler(logging.Handler):
    """Looks stderr up each time, since a progress bar replaces it to keep messages above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)
