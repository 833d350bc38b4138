# %% operators
a, b = 17, -5
print(a + b, a - b, a * b, a / b, a // b, a % b, a**2, a << 70, a >> 1, a & b, a | b, a ^ b, -a, +b, ~a, not a)
print((a is b) + (a is not b), -(not b), (a in [17]) * 3, (not a) is False, (a < b) | (a > b))

# %% folded constants keep their type and sign
print(-0.0, 0.0, -0, 1 + 2j, -1j, 2**64, 2**-1, "ab" * 3, b"a" + b"b", (1, 1.0, True, (-1, None, ...)), 1 << 200)
for attempt in (lambda: 1 / 0, lambda: "a" + 1, lambda: 1 << -1, lambda: -"a", lambda: 2.0**10000):
    try:
        attempt()
    except Exception as error:
        print(repr(error))

# %% equal literals are one object
def text():
    return "some words", 100000, "name"
print(text()[0] is text()[0], text()[1] is 100000, text()[2] is __import__("sys").intern("na" + "me".lower()))

# %% operands are evaluated in order
def see(x):
    print("see", x)
    return x
print(see(1) in see([1]), see(2) not in see([1]), see(1) < see(2) < see(0) < see(9))
print({see("k"): see("v"), **see({"m": 1}), see("k"): see(2)}, [see(1), *see([2]), see(3)], {see(1), *see([2])})
see(print)(see(1), end=see("\n"), *see([2]), **see({"sep": "-"}))
see([0, 1, 2])[see(0) : see(2) : see(1)]

# %% truth is asked for once
class Loud:
    def __init__(self, truth):
        self.truth = truth
    def __bool__(self):
        print("bool", self.truth)
        return self.truth
    def __lt__(self, other):
        return Loud(self.truth)
yes, no = Loud(True), Loud(False)
if no < yes < yes or (yes and no) or not (no or no):
    print("taken")
print("yes" if (no if yes else yes) else "no", type(no and yes and yes).__name__)

# %% a variable that changes inside an expression
def change():
    x = 1
    def bump():
        nonlocal x
        x += 10
        return x
    y = [0] * 40
    y[x] = bump()
    return x + bump(), x < bump() > x, x in [bump()], y.index(11), (z := 1) + (z := 5) + z
print(change())

# %% displays
print([1, 2, 3, 4, 5, 6, 7, 8, 9], {3, 1, 2, 900, 17}, (*"ab", *range(2)), {**{1: 2}, 1: 3}, 3 in {1, 2, 3}, [] in [[]])
def fresh():
    return [1, 2, 3, 4, 5, 6, 7, 8, 9]
fresh().clear()
print(fresh())

# %% subscripts
class Echo:
    def __getitem__(self, key):
        return key
echo, n = Echo(), 2
print(echo[1:2], echo[::n], echo[1, ...], echo[:, n:], echo[()], echo[*[1, 2]], echo[n,])

# %% formatted strings
x, width, text = 3.14159, 8, "é"
print(f"{x:.2f}|{x!r:>{width}}|{text!a}|{text!s:^5}|{x=}|{{}}|{f'{width:03}'}" "plain", f"", f"{text}")
class Formatted:
    def __format__(self, specification):
        return f"<{specification}>"
print(f"{Formatted()} {Formatted():a{width}b}")

# %% comprehensions
x = "outer"
print([x * y for x in range(3) if x for y in range(x, 4) if y % 2], x, {x % 2 for x in range(5)})
print({k: v for k, *v in ["abc", "de"]}, [[x for x in range(x)] for x in range(3)], [x for x in x])
print([f() for f in [lambda: x for x in range(3)]], [last := n for n in range(3)], last)
def closures():
    made = [[lambda: (i, j) for i in range(j)] for j in (1, 2)]
    return [f() for row in made for f in row]
print(closures())

# %% a generator expression takes its first iterable at once
items = [1, 2]
lazy = (item * factor for item in items)
items, factor = None, 10
print(list(lazy), lazy.__name__, lazy.__qualname__)
try:
    (x for x in 5)
except TypeError as error:
    print(error)

# %% wrong calls
def f(a, b=1, /, c=2, *, d):
    pass
calls = [
    lambda: f(), lambda: f(1, 2, 3, 4), lambda: f(1, a=1, d=2), lambda: f(1, 2, 3, c=1, d=1), lambda: f(*1),
    lambda: f(1, *1), lambda: f(**1), lambda: f(d=1, **{"d": 2}), lambda: f(**{1: 2}), lambda: [*1], lambda: {*1},
    lambda: {**1}, lambda: (lambda: 0)(1), lambda: [].missing(print("not reached")), lambda: "".join(*None),
]
for call in calls:
    try:
        call()
    except Exception as error:
        print(repr(error))

# %% template strings (3.14)
name, width = "world", 5
template = t"hello {name!r:>{width}} and {1 + 1}{name=}"
print(template.strings, template.interpolations, t"".strings)

# %% unpacking in comprehensions (3.15)
rows = [[1, 2], [3]]
print([*row for row in rows], {*row for row in rows}, list(*row for row in rows), {**dict.fromkeys(row) for row in rows})

# %% not asks again for the truth of a choice
class Loud:
    def __bool__(self):
        print("asked")
        return True
print(not (Loud() or 1))
print("no" if not (Loud() or 1) else "yes")
