"""Installs the project as users do, each way into a fresh environment outside the checkout."""

import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.capi.test_clients import check_clients
from tests.support import run_python

pytestmark = pytest.mark.packaging
ROOT = Path(__file__).parent.parent


def run(*command):
    # These builds check what is shipped, not how fast it is.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])  # auditwheel runs patchelf
    environment = {**os.environ, "CFLAGS": "-O0 -g0", "PATH": path}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the files as they are now, with none that git ignores."""
    folder = tmp_path_factory.mktemp("repository")
    run("git", "init", "--quiet", folder)
    git = ["git", f"--git-dir={folder / '.git'}", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, f"--work-tree={ROOT}", "add", "--all")
    run(*git, f"--work-tree={ROOT}", "commit", "--quiet", "--no-gpg-sign", "--message=Snapshot")
    run("git", "-C", folder, "checkout", ".")
    return folder


@pytest.fixture(scope="module")
def distributions(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def install(folder, *requirements):
    run(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    python = folder / "env" / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", *requirements)
    return python


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_it_installs_and_works_with_no_dependency(source, repository, distributions, tmp_path):
    python = install(tmp_path, distributions.get(source, f"git+{repository.as_uri()}"))
    script = """
        import importlib.metadata, sys, fastsite as fs
        assert fs.__file__.startswith(sys.prefix)
        assert [(d.name, d.version) for d in importlib.metadata.distributions()] == [("fastsite", fs.__version__)]
        print(fs.singledispatch(abs)(-3))
    """
    assert run_python(script, python, cwd=tmp_path) == "3"


def test_the_wheel_has_types_and_headers(distributions):
    names = set(zipfile.ZipFile(distributions["wheel"]).namelist())
    assert {f"fastsite/{name}" for name in ("py.typed", "_fastsite.pyi", "include/fastsite.h")} <= names


@pytest.mark.skipif(sys.platform != "linux", reason="auditwheel is for Linux")
def test_the_wheel_needs_no_library_beyond_manylinux(distributions, tmp_path):
    run(sys.executable, "-m", "auditwheel", "repair", "--strip", "--wheel-dir", tmp_path, distributions["wheel"])
    (wheel,) = tmp_path.glob("*linux_*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if ".libs/" in name]
    script = "import fastsite as fs; print(fs.compile(fs.quote('lambda: 6 * 7'))())"
    assert run_python(script, install(tmp_path, wheel), cwd=tmp_path) == "42"


def test_clients_build_against_the_installed_wheel(distributions, tmp_path):
    check_clients(tmp_path, install(tmp_path, distributions["wheel"], "setuptools", "Cython"))
