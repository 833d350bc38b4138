"""Any bytes, as Lox, are run or else refused with a position, and the editor services take them too."""

import io
from pathlib import Path

import fastsite as fs
from fastsite.hosting import CompileError, ScriptError, ScriptRuntime
from fastsite.languages.lox.scanner import KEYWORDS

WORDS = [*sorted(KEYWORDS), "init", "clock", "==", "!=", "<=", ">=", "//", "()", "{}", "a.b", "1.5", '""', "\r\n", "é"]
LOX_OWN_ERRORS = {"LoxError", "MemoryError"}

SNIPPETS = [
    b'class A{init(x){this.x=x;}f(){return this.x;}}class B<A{f(){return super.f()+1;}}print B(1).f();B(2).x="s";',
    b"fun f(a){var n=0;fun g(){n=n+a;return n;}return g;}var g=f(2);g();print g()/0;print f;",
    b'for(var i=0;i<2;i=i+1){if(i==1 and !nil)print -i;else if(false or i>=0)print "a"+"b";}',
    b"var a=clock;{var b=a;while(b!=nil){b=nil;}}a.b=a(1);",
]


def seeds():
    programs = sorted(Path(__file__).parents[2].glob("bench/lox/*.lox"))
    return [*SNIPPETS, *[path.read_bytes() for path in programs]]


def check(data):
    text = data.decode(errors="surrogateescape")
    engine = ScriptRuntime(stdout=io.StringIO(), tier="interpret").engine("lox")
    if len(data) % 8 == 0:  # they cost several parses
        check_editor_services(engine, text)
    try:
        code = engine.compile(text)
    except CompileError as error:
        assert all((1, 1) <= (each.line, each.column) <= (each.end_line, each.end_column) for each in error.diagnostics)
        assert engine.format_error(error)
        return "refused"
    try:
        with fs.limits(steps=24):  # few enough that a string which doubles at each step still fits in memory
            engine.format_value(code.execute())
    except ScriptError as error:
        if error.kind not in LOX_OWN_ERRORS:
            raise
        assert error.line >= 1 and engine.format_error(error)
    except fs.LimitExceeded:
        pass
    return "ran"


def check_editor_services(engine, text):
    assert all(text[token.start : token.end] == token.text for token in engine.tokens(text))
    middle = len(text) // 2
    engine.is_complete(text[:middle])
    engine.completions(text, middle)
    engine.signature(text, middle)
