"""Builds the one extension, and puts the public headers beside it."""

import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithHeaders(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if self.compiler.compiler_type == "unix":
            # Calls into libpython skip the PLT; nothing but the module's init function is exported.
            # Debugging information beyond line numbers would double the time of the build.
            ext.extra_compile_args += ["-fno-plt", "-fvisibility=hidden", "-g1"]
            # By default GCC finds the interpreter's dispatch too long to copy into each case. Clang ignores this.
            ext.extra_compile_args += ["--param=max-goto-duplication-insns=100"]
        super().build_extension(ext)

    def run(self) -> None:
        super().run()
        package = Path(self.get_ext_fullpath("fastsite._fastsite")).parent
        shutil.copytree("include", package / "include", dirs_exist_ok=True)


core = Extension(
    "fastsite._fastsite",
    ["_fastsite.pyx"],
    include_dirs=["include", "src/core"],
    depends=sorted(str(path) for folder in ("include", "src/core") for path in Path(folder).rglob("*.*")),
)

setup(ext_modules=cythonize([core], build_dir="build"), cmdclass={"build_ext": BuildWithHeaders})
