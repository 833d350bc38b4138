import re
import sys
from pathlib import Path

import pytest

import fastsite as fs
from tests.capi.building import build_clients
from tests.support import run_python

HERE = Path(__file__).parent

# The table as released. Clients are compiled with these positions, so entries may be appended and nothing else.
RELEASED_TABLE = """
    site_new site_from_object site_call site_lookup site_clear binder_new call_args call_kwargs call_is_unstable
    rule_new target_new guard_always guard_exact_type guard_exact_class guard_identical guard_equal guard_test
    guard_assuming guard_same_abcs assumption_new assumption_invalidate
    type_of_kind kind_of_type generic_instantiate generic_variant array_new vector_new array_get_data
    array_release_data site_class site_new_typed site_call_unboxed target_new_unboxed call_static_types
"""


def check_clients(folder, python=sys.executable):
    build_clients([HERE / "c_client.c", HERE / "cython_client.pyx"], folder, python)
    assert run_python((HERE / "use_clients.py").read_text(), python, cwd=folder) == "clients work"


@pytest.fixture
def header():
    return Path(fs.get_include(), "fastsite.h").read_text()


def test_a_c_and_a_cython_client(tmp_path):
    check_clients(tmp_path)


def test_the_table_only_grows(header):
    table = re.search(r"size_t size;(.*)} FastSiteAPI;", header, re.DOTALL)[1]
    released = RELEASED_TABLE.split()
    assert re.findall(r"\(\*(\w+)\)\(", table)[: len(released)] == released


def test_the_pxd_declares_every_function(header):
    declarations = Path(fs.get_include(), "fastsite.pxd").read_text()
    assert {name for name in re.findall(r"static inline .*?(\w+)\(", header) if name not in declarations} == set()
