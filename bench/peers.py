"""Writes one set of overloads in the spelling of each library."""

import re

from bench.workloads import define

PRELUDES = {
    "fastsite": "from fastsite import dispatch",
    "ovld": "from ovld import ovld as dispatch",
    "plum": "import plum; dispatch = plum.Dispatcher()",
    "multimethod": "from multimethod import multimethod as dispatch",
    "multipledispatch": "import multipledispatch; dispatch = multipledispatch.dispatch(namespace={})",
    "(fastsite.multipledispatch)": "from fastsite.multipledispatch import dispatch as d; dispatch = d(namespace={})",
}
BY_ANNOTATION = ["fastsite", "ovld", "plum", "multimethod"]


def with_library(library, source, **names):
    """Puts the library's decorator above each `def f` or `def visit` in the source, and runs it."""
    decorated = re.sub(r"^( *)def (f|visit)\(", r"\1@dispatch\n\g<0>", source, flags=re.MULTILINE)
    return define(f"{PRELUDES[library]}\nfrom typing import *\n{decorated}", **names)


def named(classes):
    return {cls.__name__: cls for cls in classes}
