"""The globals of a random program: objects that log what is done to them."""

import builtins
import collections
import re
import sys
import traceback
import types

Point = collections.namedtuple("Point", "x y")
_MOST_ENTRIES = 3000


def describe(value):
    if not isinstance(value, BaseException):
        return repr(value)
    # Before 3.12 a comprehension is a function, so a variable that it misses is a free one.
    if isinstance(value, NameError) and sys.version_info < (3, 12):
        text = "NameError"
    elif isinstance(value, BaseExceptionGroup):
        text = f"{value.message}{[describe(each) for each in value.exceptions]}"
    else:
        # From 3.15, `yield from` a list makes no iterator, and a display of one becomes a tuple.
        text = re.sub(r"'(list|list_iterator|tuple)'(?= object has no attribute 'send')", "'list'", repr(value))
    return f"{text} after {type(value.__context__).__name__ != 'NoneType'} from {value.__cause__!r}"


class Base:
    def describe(self):
        return type(self).__qualname__


class World:
    def __init__(self):
        self.entries = []
        self.turns = collections.Counter()

    def log(self, value):
        if len(self.entries) < _MOST_ENTRIES:
            self.entries.append(describe(value))
        return value

    def failed(self, error):
        self.log(error)
        frames = traceback.walk_tb(error.__traceback__)
        self.log([line for frame, line in frames if frame.f_code.co_filename == "<program>"][-1:])

    def again(self, loop):
        self.turns[loop] += 1
        return self.turns[loop] % 4

    def drive(self, resumable):
        """Runs a generator or a coroutine: to its end, or until an error is thrown in, or until it is closed."""
        turn = self.again("drive")
        try:
            for count in range(12):
                self.log(
                    resumable.throw(KeyError(count)) if count == 2 and turn == 2 else resumable.send(count or None)
                )
                if count == 1 and turn == 3:
                    break
        except StopIteration as stop:
            return stop.value
        # A program may ignore this many times; left to the collector, its effects would come at no fixed time.
        while True:
            try:
                resumable.close()
                return 0
            except RuntimeError as error:
                self.log(error)

    def namespace(self):
        log = self.log

        class Spy:
            def __init__(self, number):
                vars(self)["number"] = log(number)

            def __repr__(self):
                return f"Spy({self.number})"

            def __bool__(self):
                log(("bool", self))
                return self.number % 2 == 0

            def __getattr__(self, name):
                if name.endswith("__"):
                    raise AttributeError(name)
                log(("getattr", self, name))
                return self

        def watch(name):
            def method(self, *args, **kwargs):
                log((name, self, args, kwargs))
                return self

            setattr(Spy, f"__{name}__", method)

        for name in [
            "add",
            "iadd",
            "imul",
            "rmul",
            "neg",
            "lt",
            "le",
            "gt",
            "ge",
            "contains",
            "call",
            "getitem",
            "setitem",
            "delitem",
            "setattr",
            "delattr",
        ]:
            watch(name)

        @types.coroutine
        def pause(value):
            return (yield value) or 3

        class Stream:
            def __init__(self, items):
                self.items = iter(items)

            def __aiter__(self):
                return self

            async def __anext__(self):
                for item in self.items:
                    await pause(item)
                    return item
                raise StopAsyncIteration

        class Manager:
            def __init__(self, number):
                self.number = number

            def __enter__(self):
                return log(self.number)

            def __exit__(self, cls, error, trace):
                log(error)
                log((cls is None, trace is None, error is sys.exception()))
                return Spy(self.number == 1)

            async def __aenter__(self):
                return await pause(self.__enter__())

            async def __aexit__(self, *details):
                await pause(0)
                return self.__exit__(*details)

        def logged(number):
            return lambda function: log((number, function.__qualname__)) and function

        own = {"Spy": Spy, "Manager": Manager, "stream": Stream, "pause": pause, "logged": logged}
        methods = {name: getattr(self, name) for name in ("log", "failed", "again", "drive")}
        data = {"box": types.SimpleNamespace(n=1), "table": {}, "sys": sys, "Point": Point, "Base": Base}
        return {"__name__": "program", "__builtins__": vars(builtins), **own, **methods, **data}
