"""Converts value types to and from buffer formats and NumPy dtypes. It never imports NumPy.

Every description is reduced to the same thing, a list of leaves: each scalar, with its offset and its field names.
"""

import functools
import itertools
import re
import struct
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from .._fastsite import _SCALAR_TYPES, ValueType, _declare_struct

SCALARS: dict[tuple[str, int], ValueType] = {(scalar.kind, scalar.itemsize): scalar for scalar in _SCALAR_TYPES}
KIND_OF_CODE = dict.fromkeys("bhilqn", "i") | dict.fromkeys("BHILQN", "u") | {"f": "f", "d": "f", "?": "b"}
FOREIGN_ORDERS = ">!" if sys.byteorder == "little" else "<"
TOKEN = re.compile(r"\s*(?:(?P<mode>[@=<>!^])|(?P<count>\d*)(?P<code>T\{|.)(?::(?P<name>[^:]*):)?)\s*", re.DOTALL)
MOST_LEAVES = 1 << 16


class Leaf(NamedTuple):
    path: tuple[str, ...]  # "" stands for a field without a name
    offset: int
    scalar: ValueType


class ByteOrderError(ValueError):
    pass


# So that one layout gives one struct.
_anonymous_structs: WeakValueDictionary[tuple[Leaf, ...], ValueType] = WeakValueDictionary()


def from_format(format: str) -> ValueType:
    leaves, size = parse_format(format)
    value_type = value_type_with(leaves, None, repr(format))
    # A format may leave out the padding at its end, but cannot add more.
    return value_type if size <= value_type.itemsize else value_type_with(leaves, size, repr(format))


def from_dtype(dtype: Any) -> ValueType:
    if isinstance(dtype, ValueType):
        return dtype
    if isinstance(dtype, str):
        return from_dtype_name(dtype)
    if isinstance(dtype, type) and (numpy := sys.modules.get("numpy")) and issubclass(dtype, numpy.generic):
        dtype = numpy.dtype(dtype)
    if not hasattr(dtype, "isnative"):
        raise TypeError(f"expected a NumPy dtype, scalar class or type name, not {dtype!r}")
    return value_type_with(tuple(leaves_of_dtype(dtype)), dtype.itemsize, repr(dtype))


def from_dtype_name(name: str) -> ValueType:
    for scalar in SCALARS.values():
        if name in (scalar.__name__, scalar.__name__.removesuffix("ean")):
            return scalar
    if typestr := re.fullmatch(r"([<>=|]?)([a-z])(\d+)", name):
        return scalar_with(typestr[2], int(typestr[3]), typestr[1] not in ("", "=") and typestr[1] in FOREIGN_ORDERS)
    return from_format(name)


def dtype_of(value_type: ValueType) -> Any:
    numpy = sys.modules.get("numpy")
    return numpy.dtype(dtype_spec(value_type)) if numpy else dtype_spec(value_type)


def dtype_spec(value_type: ValueType) -> Any:
    if not value_type.fields:
        return f"={value_type.kind}{value_type.itemsize}"
    return {
        "names": [field.name for field in value_type.fields],
        "formats": [dtype_spec(field.type) for field in value_type.fields],
        "offsets": [field.offset for field in value_type.fields],
        "itemsize": value_type.itemsize,
        "aligned": True,
    }


def check_format(value_type: ValueType, format: str, itemsize: int) -> None:
    """Raise unless a buffer with this format and item size holds `value_type`."""
    try:
        leaves, _ = parse_format(format)
    except ByteOrderError:
        raise
    except ValueError:
        leaves = ()
    if itemsize != value_type.itemsize or not is_layout_of(value_type, leaves):
        raise TypeError(
            f"a buffer of format {format!r} ({itemsize} bytes an item) does not hold {value_type!r}, "
            f"whose format is {value_type.format!r} ({value_type.itemsize} bytes)"
        )


def describes(value_type: ValueType, format: str) -> bool:
    try:
        return is_layout_of(value_type, parse_format(format)[0])
    except ValueError:
        return False


def is_layout_of(value_type: ValueType, leaves: tuple[Leaf, ...]) -> bool:
    """Names count where both sides have them: (y, x) is not (x, y)."""
    ours = list(leaves_of(value_type))
    return len(ours) == len(leaves) and all(
        mine[1:] == theirs[1:] and (mine.path == theirs.path or not all(theirs.path) or not theirs.path)
        for mine, theirs in zip(ours, leaves, strict=True)
    )


def leaves_of(value_type: ValueType, path: tuple[str, ...] = (), offset: int = 0) -> Iterator[Leaf]:
    if not value_type.fields:
        yield Leaf(path, offset, value_type)
    for field in value_type.fields:
        yield from leaves_of(field.type, (*path, field.name), offset + field.offset)


def leaves_of_dtype(dtype: Any, path: tuple[str, ...] = (), offset: int = 0) -> Iterator[Leaf]:
    if dtype.names is None:
        yield Leaf(path, offset, scalar_with(dtype.kind, dtype.itemsize, not dtype.isnative))
    for name in dtype.names or ():
        field, start, *_ = dtype.fields[name]
        yield from leaves_of_dtype(field, (*path, name), offset + start)


def scalar_with(kind: str, size: int, is_foreign: bool) -> ValueType:
    if (kind, size) not in SCALARS:
        raise ValueError(f"no value type has the kind {kind!r} and {size} bytes")
    if is_foreign and size > 1:
        raise ByteOrderError(f"value types have this machine's byte order, which is {sys.byteorder}-endian")
    return SCALARS[kind, size]


@functools.lru_cache(maxsize=128)
def parse_format(format: str) -> tuple[tuple[Leaf, ...], int]:
    """The leaves of a format of the struct module or PEP 3118, and its size."""
    records: list[list[Leaf]] = [[]]
    mode, offset = "@", 0
    for token in TOKEN.finditer(format):
        code, count, name = token["code"], int(token["count"] or 1), token["name"] or ""
        if token["mode"]:
            mode = token["mode"]
        elif code == "x":
            offset += count
        elif code == "T{" and count == 1:
            records.append([])
        elif code == "}" and len(records) > 1:
            inner = records.pop()
            is_outermost = len(records) == 1 and not name
            records[-1] += inner if is_outermost else [leaf._replace(path=(name, *leaf.path)) for leaf in inner]
        elif code in KIND_OF_CODE and count <= MOST_LEAVES and (mode in "@^" or code not in "nN"):
            size = struct.calcsize(code if mode in "@^" else "=" + code)
            scalar = scalar_with(KIND_OF_CODE[code], size, mode in FOREIGN_ORDERS)
            offset += -offset % size if mode == "@" else 0
            records[-1] += [Leaf((name,) if name else (), offset + i * size, scalar) for i in range(count)]
            offset += count * size
        else:
            raise ValueError(f"no value type has the code {token[0].strip()!r}, in the format {format!r}")
    if len(records) > 1 or not records[0]:
        raise ValueError(f"the format {format!r} is incomplete")
    return tuple(records[0]), offset


def value_type_with(leaves: tuple[Leaf, ...], itemsize: int | None, source: str) -> ValueType:
    if not leaves:
        raise ValueError(f"{source} has no fields")
    is_scalar = len(leaves) == 1 and not leaves[0].path
    value_type = leaves[0].scalar if is_scalar else anonymous_struct(leaves)
    if itemsize not in (None, value_type.itemsize) or not is_layout_of(value_type, leaves):
        raise ValueError(f"{source} is not laid out as a C struct is; for a dtype, pass align=True")
    return value_type


def anonymous_struct(leaves: tuple[Leaf, ...]) -> ValueType:
    # Offsets are left out, since the core chooses them.
    leaves = tuple(
        Leaf(leaf.path if leaf.path and all(leaf.path) else (f"f{position}",), 0, leaf.scalar)
        for position, leaf in enumerate(leaves)
    )
    if (known := _anonymous_structs.get(leaves)) is not None:
        return known
    fields = {}
    for name, group in itertools.groupby(leaves, lambda leaf: leaf.path[0]):
        inner = tuple(leaf._replace(path=leaf.path[1:]) for leaf in group)
        fields[name] = anonymous_struct(inner) if inner[0].path else inner[0].scalar
    return _anonymous_structs.setdefault(leaves, _declare_struct("Record", fields, {"__module__": "fastsite"}))
