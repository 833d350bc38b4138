import fastsite as fs


def table(*signatures, priorities=None, scope=None):
    """A function with an overload for each list of annotations, which returns the number of its overload."""
    names = {**(scope or {}), "__name__": "table", "fs": fs}
    for number, annotations in enumerate(signatures):
        names["types_"] = annotations
        parameters = ", ".join(f"{name}: types_[{i}]" for i, name in enumerate("abcd"[: len(annotations)]))
        priority = priorities[number] if priorities else 0
        exec(f"@fs.dispatch(priority={priority})\ndef f({parameters}): return {number}", names)
    return names["f"]


def takes(function, *args):
    try:
        function(*args)
    except fs.NoMatchError:
        return False
    return True
