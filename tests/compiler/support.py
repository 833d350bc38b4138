import fastsite as fs
from fastsite import expr as E


def run(*body, variables=()):
    return fs.compile(E.block(*body, variables=variables))()


def function_of(make, *types, **options):
    """Compiles `make(*parameters)`. Each parameter is of the given type; with none given, each is an object."""
    names = make.__code__.co_varnames[: make.__code__.co_argcount]
    parameters = [E.parameter(name, cls) for name, cls in zip(names, types or [object] * len(names), strict=True)]
    trace = options.pop("trace", None)
    return fs.compile(E.lambda_(parameters, make(*parameters), **options), trace=trace)


def countdown():
    """Recurses `n` deep."""
    return function_of(lambda n: E.condition(E.eq(n, 0), 0, E.add(1, E.call(E.current_function(), E.sub(n, 1)))))


class Thing:
    """Takes attributes and weak references."""
