"""Lox against the same programs in Python and in Lua 5.4. Each twin is written as its own language likes it."""

import importlib
from pathlib import Path

import pytest

from bench.programs import warm
from fastsite.hosting import ScriptRuntime

FOLDER = Path(__file__).with_name("lox")
NAMES = ["recursion", "methods", "fields", "trees", "closures", "strings"]


def in_lox(name, tier):
    scope = {}
    ScriptRuntime(tier=tier).execute_file(FOLDER / f"{name}.lox", scope)
    return scope["run"]


def in_python(name):
    return importlib.import_module(f"bench.lox.{name}").run


def in_lua(name):
    lua = pytest.importorskip("lupa.lua54").LuaRuntime()
    lua.execute((FOLDER / f"{name}.lua").read_text())
    return lua.globals().run


def agreeing(sides):
    assert len({run() for run in sides.values()}) == 1
    return sides


@pytest.mark.parametrize("name", NAMES)
def test_interpreted(race, name):
    race(agreeing({"fastsite": in_lox(name, "interpret"), "CPython": in_python(name)}), {"CPython": 1})


@pytest.mark.parametrize("name", NAMES)
def test_native(race, name):
    sides = {"fastsite": warm(in_lox(name, "auto")), "CPython": in_python(name), "Lua": in_lua(name)}
    race(agreeing(sides), {"CPython": 3, "Lua": 1.5})
