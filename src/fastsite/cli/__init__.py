"""The `fastsite` command."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

USAGE_STATUS = 2
_BROKEN_PIPE_STATUS = 141  # what a shell reports for SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    try:
        from ..compiler.tiering import settings  # noqa: F401  (which reads the environment)
    except ValueError as error:
        print(f"fastsite: {error}", file=sys.stderr)
        return USAGE_STATUS
    from .running import UsageError, run

    argv = list(sys.argv[1:] if argv is None else argv)
    try:
        # Loading argparse would take longer than many a script.
        if len(argv) > 1 and argv[0] == "run" and not argv[1].startswith("-"):
            return run(argv[1], argv[2:])
        from .arguments import dispatch

        return dispatch(argv)
    except UsageError as error:
        print(f"fastsite: {error}", file=sys.stderr)
        return USAGE_STATUS
    except BrokenPipeError:
        # Python flushes stdout once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE_STATUS
