"""The command line, and its help."""

from __future__ import annotations

import argparse
import os

from .. import __version__
from ..compiler.tiering.settings import TIERS
from ..hosting import ScriptRuntime
from .running import UsageError, run

_EPILOG = """\
examples:
  fastsite run script.py first second   run a file, in the language of its extension
  fastsite run --profile script.py      and show where the time went
  fastsite explain -c '1 + 2'           show trees, IR and what each site learned
  fastsite repl --lang rules            open a console

exit status:
  0 for success and 2 for a wrong command line or a file that cannot be read.
  A program that fails has its language's status, which is 1 for most."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fastsite",
        description="Run programs in any language that is built on fastsite.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"fastsite {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, language: str | None = None) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if language:
            added.add_argument("-l", "--lang", metavar="NAME", help=f"the language (default: {language})")
            added.add_argument(
                "--tier",
                choices=TIERS,
                help="never, or always, compile to native code (default: auto, once code is hot)",
            )
        return added

    by_extension = "by the file's extension, or else python"
    running = command("run", "run a program", by_extension)
    running.add_argument(
        "--profile", action="store_true", help="show time by function and tier, and the sites that miss most, on stderr"
    )
    explaining = command("explain", "run a program, then show its trees, IR and what each site learned", by_extension)
    explaining.add_argument("--no-run", action="store_true", help="only compile it")
    for each in running, explaining:
        each.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="stop the program after this long")
        each.add_argument("-c", dest="is_text", action="store_true", help="FILE is the program's text")
        each.add_argument("file", metavar="FILE", help="the program, or - to read it from stdin")
        each.add_argument(
            "args", metavar="ARGS", nargs=argparse.REMAINDER, help="passed to the program"
        ).required = False
    command("repl", "open an interactive console", "python")
    command("languages", "list the installed languages")
    return parser


def _seconds(text: str) -> float:
    try:
        if float(text) >= 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")


def dispatch(argv: list[str]) -> int:
    if argv and os.path.isfile(argv[0]) and os.path.splitext(argv[0])[1]:
        raise UsageError(f"to run a file: fastsite run {argv[0]}")
    options = _parser().parse_args(argv)
    if options.command == "languages":
        return _list_languages()
    if options.command == "repl":
        from .console import repl

        return repl(options.lang or "python", options.tier)
    # argparse drops a "--" that follows the file, which belongs to the program.
    has_lost_dashes = argv[-len(options.args) - 2 :][:2] == [options.file, "--"]
    return run(
        options.file,
        ["--"] * has_lost_dashes + options.args,
        language=options.lang,
        tier=options.tier,
        timeout=options.timeout,
        is_text=options.is_text,
        profile=options.command == "run" and options.profile,
        explain=options.command == "explain",
        execute=options.command == "run" or not options.no_run,
    )


def _list_languages() -> int:
    runtime = ScriptRuntime()
    for name in runtime.languages():
        try:
            print(f"{name:12}{' '.join(runtime.engine(name).extensions)}".rstrip())
        except Exception as error:
            print(f"{name:12}cannot be loaded: {error!r}")
    return 0
