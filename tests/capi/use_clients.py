"""Runs in the environment that the clients were built for."""

import unittest

import c_client
import cython_client

import fastsite as fs

expect = unittest.TestCase()
use = c_client.use

site, assumption = c_client.make(-1)
values = [None, "a", "b", int, 0, 1, [], [0]]
kinds = ["none", "text", "text", "class", "false", "true", "false", "true"]
for _ in range(2):
    assert [use("c", site, x) for x in values] == [(kind, x, 1, None) for kind, x in zip(kinds, values, strict=True)]
    assert site(1, key=2) == ("keywords", 1, 1, ("key",))
assert site.stats.binds == 9
assert use("l", site, "a")(7) == ("text", 7, 1, None)

use("i", assumption)
assert (site(None)[0], site.stats.binds) == ("none", 10)
use("x", site)
assert site.rules == []

small, _ = c_client.make(2)
assert [small(str(n))[0] for n in range(100)][::99] == ["text", "anything"]
assert use("c", fs.singledispatch(abs), -3) == 3

expect.assertRaisesRegex(fs.BindingError, r"Kinds\.bind\(\) returned a rule that fails", site, ...)
expect.assertRaises(IndexError, site)
expect.assertRaisesRegex(TypeError, "expected a call site", use, "c", abs)
expect.assertRaisesRegex(TypeError, "expected an Assumption", use, "i", None)

assert [cython_client.double(x) for x in (2, "a", 3)] == [4, "aa", 6]
assert cython_client.site.stats.binds == 2
expect.assertRaises(TypeError, cython_client.double, None)
print("clients work")
