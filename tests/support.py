"""Tools that tests of several layers share."""

import os
import subprocess
import sys
import sysconfig
import textwrap
import threading

import fastsite as fs

FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
SANITIZED = "libasan" in os.environ.get("LD_PRELOAD", "")


class Asking(fs.Binder):
    """A binder made from a function of the call's arguments."""

    def __init__(self, answer):
        self.answer = answer

    def bind(self, call):
        return self.answer(*call.args, **call.kwargs)


def site_of(answer, **options):
    return fs.CallSite(Asking(answer), **options)


def returning(value):
    return lambda *args, **kwargs: value


def new_class(name="Class", /, *bases, **members):
    return type(name, bases, members)


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return type(error), str(error)


def use_up_version_tags(cls):
    """From 3.13 the class is left with no tag for good."""
    for count in range(1100):
        cls.scratch = count
        assert cls.scratch == count


def run_python(source, python=sys.executable, timeout=300, **options):
    """Runs `source` in a process of its own, so that a crash fails one test, and returns its output."""
    command = [python, "-X", "faulthandler", "-c", textwrap.dedent(source)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def run_threads(*jobs):
    """Starts the jobs together, switching between them often, and raises the first error."""
    errors = []
    barrier = threading.Barrier(len(jobs))

    def run(job):
        barrier.wait()
        try:
            job()
        except BaseException as error:
            errors.append(error)

    threads = [threading.Thread(target=run, args=(job,)) for job in jobs]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    if errors:
        raise errors[0]
