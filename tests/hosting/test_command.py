"""The `fastsite` command, as a shell runs it."""

import os
import re
import signal
import subprocess
import sys

import pytest

from fastsite.cli import main

from .support import COMMAND, fastsite

# A child process takes no tier from the test matrix.
pytestmark = pytest.mark.interpreted
slow = pytest.mark.slow

AS_PYTHON_DOES = {
    "the process": """
import sys, pickle, neighbour, __main__
class Point: pass
print(__name__, __file__, sys.argv, sys.path[0], neighbour.value, __main__.Point is Point, __spec__, __package__)
print(type(pickle.loads(pickle.dumps(Point()))), type(__loader__).__name__, type(__builtins__), print)
import atexit; atexit.register(lambda: print("bye", Point))
sys.exit(3)
""",
    "a traceback": """
import json
def load(text):
    try:
        return json.loads(text)
    except ValueError as error:
        raise KeyError(text) from error
print("before")
load("é")
""",
    "a syntax error": "print('never')\nx = (1,\n     2 3)\n",
    "a message": pytest.param("raise SystemExit('reason')", marks=slow),
    "a hook": pytest.param("import sys\nsys.excepthook = lambda *e: print(e[1], e[2].tb_lineno)\n1 / 0", marks=slow),
    "an interruption": "raise KeyboardInterrupt",
}


@pytest.mark.parametrize("program", AS_PYTHON_DOES.values(), ids=AS_PYTHON_DOES)
def test_run_does_as_python_does(tmp_path, program):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "main.py").write_text(program, "utf-8")
    (tmp_path / "app" / "neighbour.py").write_text("value = 1")
    args = "app/main.py", "--tier", "--", "-x"
    assert fastsite("run", *args, cwd=tmp_path) == fastsite(*args, command=[sys.executable], cwd=tmp_path)


def test_options_end_at_the_file():
    program = "import sys; print(sys.argv)"
    assert fastsite("run", "--tier", "interpret", "-", "--", "-c", input=program) == (0, "['-', '--', '-c']\n", "")


@pytest.mark.parametrize(
    ("args", "status", "output"),
    [
        (["run", "missing.py"], 2, "cannot read 'missing.py': No such file"),
        (["run", "notes.txt"], 2, "no language has the extension '.txt': choose from"),
        (["run", "--lang", "rules", "."], 2, "cannot read '.'"),
        (["repl", "--lang", "cobol"], 2, "no language is called 'cobol'"),
        (["run", "-l", "rules", "-c", "len(name) > age", "name=Ada", "age=2"], 0, "True"),
        (["run", "-l", "rules", "-c", "age", "36"], 2, "NAME=VALUE"),
        (["run", "-l", "rules", "-c", "1 + age"], 1, "<string>:1:5: NameError: name 'age' is not defined"),
        (["explain", "-l", "rules", "--no-run", "-c", "a < 1"], 0, "nothing yet"),
        (["languages"], 0, "python      .py"),
    ],
)
def test_status_and_messages(args, status, output, capsys):
    assert main(args) == status
    assert output in capsys.readouterr()[bool(status)]


@pytest.mark.parametrize("args", [[], ["run"], ["run", "--tier", "fast", "a.py"], ["run", "--timeout", "nan", "a.py"]])
def test_a_wrong_command_line(args, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(args)
    assert "usage:" in capsys.readouterr().err


def test_an_installed_package_adds_a_language(tmp_path, installed):
    def run(text, *options):
        (tmp_path / "a.say").write_text(text)
        return fastsite("run", *options, tmp_path / "a.say", env=installed)

    assert run("say answer;") == (0, "42\n", "")
    assert run("say 1; oops;")[:2] == (65, "")
    status, output, errors = run("say 1;\nspin;", "--timeout", "0.3")
    assert (status, output) == (70, "1\n") and "line 2, in <script>" in errors and "more than 0.3 s" in errors
    assert re.search(r"say +\.say\nwreck +cannot be loaded", fastsite("languages", env=installed)[1])


def test_explain_tells_the_story_of_a_sum():
    status, output, _ = fastsite("explain", "-c", "print(1 + 2)")
    steps = [
        "3\n",
        "tree:",
        "Binary('+')",
        "after the rewrite:",
        "IR of <module>:",
        "add ",
        "1 + 2",
        "exactly (int, int)",
    ]
    assert status == 0 and re.search(".*".join(map(re.escape, steps)), output, re.DOTALL)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_profile(tmp_path):
    (tmp_path / "a.py").write_text("""
import time, fastsite as fs
def busy():
    end = time.process_time() + 0.2
    while time.process_time() < end:
        for n in range(1000): leaf(n)
def leaf(n): return n * n % 3 + n * n % 5 + n * n % 7 + n * n % 11 + n * n % 13 + n * n % 17
def read(record): return record.size
for n in range(30): read(type("Record", (fs.Expando,), {})(size=n))
busy()
""")
    status, output, report = fastsite("run", "--profile", "--tier", "interpret", tmp_path / "a.py")
    assert (status, output) == (0, "")
    assert re.search(r"% +\d+ ms +- .* leaf \(.*a\.py:7\)", report) and "busy" in report
    assert re.search(r"GetMember\('size'\) at .*a\.py:8 in read", report)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGPIPE's status")
def test_a_closed_pipe_ends_it_quietly(installed):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "run", "-l", "say", "-c", "say 1;" * 5000]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=installed, timeout=120)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_console_on_a_pipe():
    lines = [
        "\ufeffx = 20",
        "def f(n):",
        "    return n + 1",
        "",
        "f(x)",
        "_ * 2",
        "1 / 0",
        "# note",
        "if x:",
        "  y = 2",
    ]
    lines += [":lang rules", "x > 1 and", "  y * 3", ":nonsense", ":lang python", "for n in 'a':", "    print(n)"]
    status, output, errors = fastsite("repl", input="\r\n".join(lines), encoding="utf-8")
    assert (status, output) == (2, "21\n42\n6\na\n")
    assert "1 / 0" in errors and "ZeroDivisionError" in errors and "no command :nonsense" in errors


def test_running_a_script_loads_nothing_heavy():
    program = (
        "import sys; print([m for m in ('argparse', 'importlib.metadata', 'inspect', 'llvmlite') if m in sys.modules])"
    )
    with_file = fastsite("run", "/dev/stdin", input=program) if os.name == "posix" else pytest.skip("needs /dev/stdin")
    assert with_file == (0, "[]\n", "")


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs SIGALRM")
@pytest.mark.parametrize("text", ["import time; time.sleep(100)", "import asyncio; asyncio.run(asyncio.sleep(100))"])
def test_a_timeout_ends_a_program_that_is_blocked(text):
    done = subprocess.run([*COMMAND, "run", "--timeout", "0.3", "-c", text], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "LimitExceeded" in done.stderr


def test_a_file_without_a_command_gets_a_hint(capsys):
    assert main([__file__]) == 2
    assert capsys.readouterr().err == f"fastsite: to run a file: fastsite run {__file__}\n"


def test_a_wrong_setting_in_the_environment_is_a_usage_error():
    environment = os.environ | {"FASTSITE_TIER": "jit"}
    done = subprocess.run([*COMMAND, "run", "-c", "1"], capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr.partition(" must be ")[0]) == (2, "fastsite: FASTSITE_TIER")
