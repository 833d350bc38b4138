"""The two ways to send a message: by a site that Python calls, and by a dynamic node in compiled code."""

import functools

import fastsite as fs
from fastsite import expr as E


def from_python(message, language=fs.python):
    return language.site(message)


def from_tree(message, language=fs.python):
    @functools.cache
    def compiled(count, keywords):
        parameters = [E.parameter(f"p{i}") for i in range(count + len(keywords))]
        named = [E.keyword(name, value) for name, value in zip(keywords, parameters[count:], strict=True)]
        return fs.compile(E.lambda_(parameters, E.dynamic(language.binder(message), *parameters[:count], *named)))

    return lambda *args, **kwargs: compiled(len(args), tuple(kwargs))(*args, *kwargs.values())


def warm(function, *args, **kwargs):
    """The result of a call that has been made often enough for everything to have been learned."""
    for _ in range(20):
        function(*args, **kwargs)
    return function(*args, **kwargs)


class GuestError(Exception):
    pass


class Wording(fs.Language):
    """Python, but for its errors."""

    def error(self, message, *operands):
        return GuestError(f"{message!r} of {', '.join(type(each).__name__ for each in operands)}")
