import importlib.util
import itertools
import linecache

_NUMBERS = itertools.count()


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def defined(source, namespace=None, filename=None, **names):
    """Runs text whose source can be found afterwards, as in a notebook."""
    namespace, filename = {} if namespace is None else namespace, filename or f"<cell {next(_NUMBERS)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    namespace |= names
    exec(compile(source, filename, "exec"), namespace)
    return namespace


def outcome(function, *args):
    try:
        result = function(*args)
    except Exception as error:
        return type(error)
    return type(result), repr(result)
