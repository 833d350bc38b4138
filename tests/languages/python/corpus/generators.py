# %% a chain of delegation passes on values, results and errors
import traceback


def link(depth, fails_at):
    try:
        got = (yield from link(depth - 1, fails_at)) if depth else [(yield "first"), (yield "second")]
    except KeyError as error:
        if depth != 3:
            raise
        print([entry.name for entry in traceback.extract_tb(error.__traceback__)])
        got = yield "caught"
    if depth == fails_at:
        raise KeyError(depth)
    if depth == 2:
        yield "on the way back"
    return depth, got


for fails_at in [None, 0, 1, 2, 3, 4] * 2:
    chain = link(5, fails_at)
    try:
        print(next(chain))
        for number in range(9):
            print(chain.send(number))
    except (StopIteration, KeyError) as end:
        print(repr(end), chain.gi_frame, chain.gi_running)

# %% the end of a chain sees every link running
import sys

links = []


def looking():
    for _ in range(4):
        frame, seen = sys._getframe(), []
        while frame.f_code.co_name != "<module>":
            seen.append((frame.f_code.co_name, frame.f_lineno, frame.f_locals.get("depth")))
            frame = frame.f_back
        for each in links:
            try:
                next(each)
            except ValueError as error:
                seen.append((str(error), each.gi_running, each.gi_frame.f_lineno))
        yield seen, repr(sys.exception())


def link(depth):
    inner = link(depth - 1) if depth else looking()
    links.append(inner)
    if depth == 2:
        try:
            raise KeyError(depth)
        except KeyError:
            yield from inner
    else:
        yield from inner


for item in link(4):
    print(item, sys.exception(), sys._getframe().f_code.co_name)
    print([(each.gi_running, each.gi_suspended, each.gi_frame.f_back) for each in links])


# %% a link of a chain is also driven by itself
def link(inner):
    print("gave", (yield from inner))
    yield "after"


def counting():
    for number in range(6):
        yield number
    return "all"


leaf = counting()
middle = link(link(leaf))
top = link(link(middle))
print([next(each, "ended") for each in (top, top, leaf, top, middle, top, leaf, top, middle, middle, top, top, top)])

# %% super() in a generator expression takes its iterator for the instance
class Base:
    def total(self):
        return sum(super().total() for _ in range(2))


try:
    Base().total()
except TypeError as error:
    print(str(error).partition("(instance of")[0])

# %% a chain of awaits
import types


@types.coroutine
def pause(value):
    return (yield value)


async def waiting(depth):
    if depth:
        return await waiting(depth - 1) + 1
    total = 0
    for number in range(4):
        total += await pause(number)
    return total


for last in [10, "wrong"] * 2:
    task = waiting(6)
    try:
        print([task.send(value) for value in (None, 1, 2, 3)])
        task.send(last)
    except (StopIteration, TypeError) as end:
        print(repr(end))


# %% built-ins that take a whole generator
class Noisy(int):
    def __hash__(self):
        print("hash", items.gi_running)
        return 1

    def __bool__(self):
        print("bool", items.gi_running)
        return self > 0

    def __radd__(self, other):
        print("add", other, items.gi_running)
        return other + 0.5


def giving(values):
    for value in values:
        print("gives", value, (yield value))
    yield from values[:2]
    return "unused"


def joined(items):
    return "-".join(items)


CASES = (
    [],
    [3, 1, 2, 1.0],
    ["b", "a", "b"],
    [False, False, True, False],
    [True, True, False, True],
    [1, Noisy(0), 1, Noisy(1), 2],
    [1, 0.1, 1e100, 0.1, -1e100, 2],
    [2**59] * 17 + [0.1, 1e100, -1e100],
    [1, "a", None, [], 2],
)
for values in CASES * 2:
    for function in list, tuple, sorted, set, sum, any, all, joined:
        items = giving(values)
        try:
            result = function(items)
            print(type(result), sorted(result, key=repr) if function is set else result)
        except TypeError as error:
            print(error)
        print("left", len(list(items)), function(each for each in ()))

# %% a built-in meets a generator that has begun, ended, failed or is running
import traceback


def failing(error):
    number = float("nan")
    yield number
    yield number
    raise error


def recursive():
    yield 1
    yield list(items)


for function in [list, tuple, set, sum, all] * 2:
    for items in failing(KeyError()), failing(StopIteration()), recursive():
        try:
            function(items)
        except Exception as error:
            print(repr(error), [entry.name for entry in traceback.extract_tb(error.__traceback__)])
        print(function(items))
    items = (number * 2 for number in range(5))
    print(next(items), function(items))
    print(len(set(each for each in [float("nan")] * 2)))
