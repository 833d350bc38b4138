"""A tiny language that uses only the defaults of `Engine`, and a way to run the command."""

import re
import subprocess
import sys

from fastsite import expr as E
from fastsite.hosting import CompileError, Engine
from fastsite.messages import GetMember

COMMAND = [sys.executable, "-m", "fastsite"]


def fastsite(*args, command=COMMAND, **options):
    done = subprocess.run([*command, *map(str, args)], capture_output=True, text=True, timeout=120, **options)
    return done.returncode, done.stdout, done.stderr


class SayEngine(Engine):
    """`say a.b;` prints, `let x 1;` assigns, `give x;` is a value, and `spin;` never ends."""

    name = "say"
    extensions = (".say",)
    keywords = ("say", "let", "give", "spin")
    comment_pattern, string_pattern = r"//.*", r'"[^"]*"'
    compile_error_status, runtime_error_status = 65, 70

    def builtins(self):
        return {"answer": 42}

    def translate(self, source):
        statements, faults = [], []
        for match in re.finditer(r'(\w+) *((?:"[^"]*"|[^;"])*)(;?)', source.text):
            if not match[3]:
                raise source.error("expected ';'", len(source.text))
            if match[1].lower() in self.keywords:
                statements.append(E.at(source.span(*match.span()), self.statement(match[1].lower(), match[2].strip())))
            else:
                faults.append(source.diagnostic(f"unknown word {match[1]}", *match.span(1)))
        if faults:
            raise CompileError(*faults)
        return E.block(*statements)

    def statement(self, word, rest):
        if word == "let":
            name, value = rest.split(maxsplit=1)
            return E.assign(E.global_(name), self.value(value))
        if word == "say":
            return E.call(print, self.value(rest), file=E.member(self.runtime, "stdout"))
        return self.value(rest) if word == "give" else E.loop(E.empty())

    def value(self, text):
        if text.isdecimal() or text.startswith('"'):
            return E.constant(int(text) if text.isdecimal() else text[1:-1])
        first, *members = text.split(".")
        value = E.global_(first)
        for name in members:
            value = E.dynamic(self.language.binder(GetMember(name, ignore_case=self.ignore_case)), value)
        return value


class ShoutEngine(SayEngine):
    name = "shout"
    extensions = ()
    ignore_case = True
