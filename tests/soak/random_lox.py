"""Random Lox programs, whose functions are called with one kind of value for a while, and then with others."""

import io
import random

from fastsite.hosting import ScriptRuntime
from fastsite.languages.lox import LoxError
from fastsite.languages.lox.objects import stringify

FIELDS, METHODS = ["x", "y", "z", "u", "v", "w"], ["m", "n"]
LITERALS = ["0", "1", "2.5", "3", "7", '"s"', "nil", "true", "false"]
VALUES = [*LITERALS, "A(1)", "B(2)", "B(A(3))", "C()", "A(4).m", "A", "f0"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def number(self, names, depth):
        """Most often a number, if `i` is one and `o` is an instance."""
        if depth == 0:
            return self.pick(["i", "i", "g", "o.x", "o.y", *LITERALS[:5]])
        left, right = self.number(names, depth - 1), self.number(names, depth - 1)
        return self.pick([
            *[f"({left} {op} {right})" for op in "-*/"],
            # Two strings are never added to each other, or their lengths could double without end.
            *(f"({left} + -{right})", f"({left} + 1)", left, f"o.{self.pick(METHODS)}({left}, o)"),
            *(f"{self.pick(['f0', 'f1', 'f2'])}({left}, o)", f"({self.value(names, depth - 1)} and {right})"),
        ])  # fmt: skip

    def value(self, names, depth):
        if depth == 0:
            return self.pick([*names, *names, *VALUES])
        number, value = self.number(names, depth - 1), self.value(names, depth - 1)
        order, equality, name = self.pick(["<", "<=", ">", ">="]), self.pick(["==", "!="]), self.pick(names)
        return self.pick([
            *(number, value, f"!{value}", f"({value} or {number})", f"A({number})", f"B({value})"),
            *(f"({number} {order} i)", f"({value} {equality} {name})"),
            self.pick([f"o.{self.pick(FIELDS + METHODS)}", f'({value} + "t")', f"{name}({number}, o)", number]),
        ])  # fmt: skip

    def statement(self, names, depth):
        number, value = self.number(names, 2), self.value(names, 2)
        simple = [f"print {value};", f"print {number};", f"i = {number};", f"g = {number};", f"t = {value};"]
        simple += [f"o.{self.pick(FIELDS[:2])} = {number};", f"o.{self.pick(FIELDS[2:] * 3 + METHODS)} = {value};"]
        if depth == 0 or self.random.random() < 0.5:
            return self.pick(simple)
        inner, other = self.block([*names, "k"], depth - 1), self.block(names, depth - 1)
        return self.pick([
            f"for (var k = 0; k < 3; k = k + 1) {inner}",
            f"if ({value}) {other} else {self.pick(simple)}",
            f"if ({number} > 2) return {self.pick([number, number, value])};",
            f"{{ fun h(k, q) {{ fuel = fuel - 1; if (fuel > 0) {inner} return i; }} t = h; h({number}, 2); }}",
            f"{{ class L < B {{ m(i, o) {{ return super.m(i, o) + 1; }} }} o = L({number}); }}",
        ])  # fmt: skip

    def block(self, names, depth):
        return "{ " + " ".join(self.statement(names, depth) for _ in range(self.random.randint(1, 3))) + " }"

    def function(self, name, *more):
        names = ["i", "o", "t", *more]
        body = f"var t; fuel = fuel - 1; if (fuel < 0) return i;\n  {self.block(names, 2)}"
        return f"{name}(i, o) {{ {body}\n  return {self.number(names, 1)}; }}\n"

    def program(self):
        return f"""var fuel = 0; var g = 1;
class A {{ init(x) {{ this.x = x; this.y = 2; }} {self.function("m", "this")} n(i, o) {{ return this.y; }} }}
class B < A {{ init(x) {{ this.y = 1; this.z = x; this.x = 5; }} {self.function("n", "this", "super.n")} }}
class C {{}}
fun f0(i, o) {{ return i; }}
fun {self.function("f1")} fun {self.function("f2")}
fun value(number) {{ {" ".join(f"if (number == {n}) return {each};" for n, each in enumerate(VALUES))} }}"""


def loaded(seed):
    """A function that makes the same calls of a program each time, and gives what they print, return and raise."""
    writer, output, scope = Writer(seed), io.StringIO(), {}
    ScriptRuntime(stdout=output).engine("lox").execute(writer.program(), scope)
    usual, instances = range(1, 5), [VALUES.index(each) for each in ("A(1)", "B(2)")]
    calls = []
    for call in range(40):
        odd = range(len(VALUES)) if call > 20 and call % 2 else None
        choices = writer.pick(odd or usual), writer.pick(odd if odd and call % 3 == 0 else instances[: 1 + call // 10])
        calls.append((f"f{1 + call % 3 % 2}", choices))

    def make_calls():
        output.seek(0)
        output.truncate()
        for name, choices in calls:
            scope["fuel"], scope["g"] = 12.0, 1.0
            try:
                print(stringify(scope[name](*[scope["value"](float(n)) for n in choices])), file=output)
            except LoxError as error:
                print("error:", error, file=output)
        return output.getvalue().splitlines()

    return make_calls


def transcript(seed):
    """In the tier that the process has chosen."""
    return loaded(seed)()
