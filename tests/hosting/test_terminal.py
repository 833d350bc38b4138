"""The console in a pseudo-terminal, seen through a terminal emulator."""

import os
import signal
import sys
import time

import pytest

from .support import COMMAND

pexpect, pyte = pytest.importorskip("pexpect"), pytest.importorskip("pyte")
pytest.importorskip("prompt_toolkit")
pytestmark = [pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal"), pytest.mark.interpreted]
UP, ALT_ENTER, CTRL_C, CTRL_D = "\x1b[A", "\x1b\r", "\x03", "\x04"


class Terminal:
    def __init__(self, command, env):
        self.screen = pyte.Screen(100, 60)
        self.stream = pyte.Stream(self.screen)
        env = env | {"TERM": "xterm"}
        env.pop("NO_COLOR", None)
        # A shell's background job ignores SIGINT, and would pass that on.
        options = {"encoding": "utf-8", "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        self.child = pexpect.spawn(command[0], command[1:], env=env, dimensions=(60, 100), **options)
        self.child.delaybeforesend = None
        self.screen.write_process_input = self.child.send  # answers the request for the cursor's position

    def type(self, keys, *, until):
        """Send keys, and wait for these consecutive lines, the last of which may go on."""
        self.child.send(keys)
        deadline = time.monotonic() + 20
        while until not in (text := "\n".join(line.rstrip() for line in self.screen.display)):
            assert time.monotonic() < deadline, text
            try:
                self.stream.feed(self.child.read_nonblocking(65536, 0.1))
            except pexpect.TIMEOUT:
                continue

    def style_of(self, text):
        row = max(index for index, line in enumerate(self.screen.display) if text in line)
        return self.screen.buffer[row][self.screen.display[row].index(text)]

    def leave(self):
        self.child.send(CTRL_D)
        self.child.expect(pexpect.EOF, timeout=60)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture
def open_terminal(tmp_path, installed):
    opened = []

    def open_(command=(*COMMAND, "repl")):
        opened.append(Terminal(list(command), installed | {"FASTSITE_HISTORY": str(tmp_path / "history")}))
        opened[-1].type("", until="python>")
        return opened[-1]

    yield open_
    for terminal in opened:
        terminal.child.close(force=True)


def test_a_session(open_terminal):
    terminal = open_terminal()
    terminal.type("def area(width, height=2):\r", until="python> def area(width, height=2):\n.......")
    terminal.type("return width * height\r\r", until=".......     return width * height\n.......\npython>")
    assert (terminal.style_of("def").fg, terminal.style_of("width").fg) == ("blue", "default")

    terminal.type("are\t", until="python> area\n")
    terminal.type("(21, ", until="python> area(21,\n")
    terminal.type("", until="\narea(width, height=2)")
    terminal.type("2", until="python> area(21, 2\n")
    assert terminal.style_of("height=2)").underscore
    terminal.type(")\r", until="\n42\npython>")

    terminal.type("print('on' * 2); [0 for _ in iter(int, 1) if _]\r", until="\nonon\n")
    terminal.type(CTRL_C, until="KeyboardInterrupt\npython>")
    terminal.type("dropped", until="python> dropped")
    terminal.type(CTRL_C, until="python> dropped\npython>")
    terminal.type("size = (" + ALT_ENTER, until="was never closed\npython>")
    terminal.type("size = 7\r", until="size = 7\npython>")

    terminal.type(":lang sa\t", until=":lang say")
    terminal.type("\r", until="\nsay>")
    terminal.type("say size\r", until="say> say size\n....")
    terminal.type("; // !!\r", until="\n7\nsay>")
    assert (terminal.style_of("say size").fg, terminal.style_of("// !!").fg) == ("blue", "brightblack")
    assert terminal.leave() == 0

    open_terminal().type(UP * 3, until="python> :lang say")


def test_without_the_extra(open_terminal):
    program = (
        "import sys; sys.modules['prompt_toolkit'] = None; from fastsite.cli import main; sys.exit(main(['repl']))"
    )
    terminal = open_terminal([sys.executable, "-c", program])
    terminal.type("(1 +\r", until="pip install 'fastsite[console]'\npython> (1 +\n.......")
    terminal.type("2)\r", until="\n3\npython>")
    assert terminal.leave() == 0
