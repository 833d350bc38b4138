import os
from pathlib import Path

import pytest

from fastsite.hosting import IsolatedRuntime, ScriptRuntime

from .support import SayEngine, ShoutEngine


def _with_languages(runtime):
    runtime.register(SayEngine)
    runtime.register(ShoutEngine)
    return runtime


@pytest.fixture(scope="module")
def isolated():
    with _with_languages(IsolatedRuntime()) as runtime:
        yield runtime


@pytest.fixture(params=["local", "isolated"])
def runtime(request):
    """Each kind of runtime, since they have one API."""
    if request.param == "local":
        yield _with_languages(ScriptRuntime())
        return
    shared = request.getfixturevalue("isolated")
    yield shared
    shared.stdin = shared.stdout = shared.stderr = shared.timeout = None
    shared.globals.clear()


@pytest.fixture
def installed(tmp_path):
    """The environment of a process in which one package adds the language `say`, and another is broken."""
    metadata = tmp_path / "site" / "say-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: say\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[fastsite.languages]\nsay = tests.hosting.support:SayEngine\nwreck = no_such_module:Engine\n"
    )
    path = [metadata.parent, Path(__file__).parents[2], *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, path))}
