"""`explain`: the façade that lets each layer describe its own objects."""


def explain(subject: object, /, *args: object, **kwargs: object) -> str:
    """Describe what `subject` has learned or, given arguments, what it would do with them."""
    describe = getattr(subject, "__explain__", None)
    if describe is None or isinstance(subject, type):
        describe = getattr(type(subject), "__explain__", None)
        if describe is None:
            raise TypeError(f"cannot explain a {type(subject).__qualname__!r} object: it is not one of fastsite's")
        args = (subject, *args)
    return str(describe(*args, **kwargs))
