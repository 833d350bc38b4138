import shutil
import sys

from tests.support import run_python


def build_clients(sources, folder, python=sys.executable):
    """Builds each C or Cython source as a module in `folder`, against the fastsite that `python` has installed."""
    names = [shutil.copy(source, folder) and source.name for source in sources]
    script = f"""
        from Cython.Build import cythonize
        from setuptools import Extension, setup
        import fastsite

        include = [fastsite.get_include()]
        strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        modules = [
            Extension(name.split(".")[0], [name], include, extra_compile_args=strict if name.endswith(".c") else [])
            for name in {names!r}
        ]
        setup(ext_modules=cythonize(modules, include_path=include), script_args=["-q", "build_ext", "--inplace"])
    """
    run_python(script, python, cwd=folder)
