from typing import Any, Literal, SupportsFloat, SupportsIndex, final

# Generics

@final
class ValueType(type):
    @property
    def itemsize(cls) -> int: ...
    @property
    def alignment(cls) -> int: ...
    @property
    def kind(cls) -> Literal["i", "u", "f", "b", "V"]: ...
    @property
    def format(cls) -> str: ...
    @property
    def min(cls) -> int: ...
    @property
    def max(cls) -> int: ...
    def wrap(cls, number: SupportsIndex, /) -> int: ...

@final
class int8(int, metaclass=ValueType):
    def __new__(cls, value: SupportsIndex = ..., /) -> int8: ...

@final
class int16(int, metaclass=ValueType):
    def __new__(cls, value: SupportsIndex = ..., /) -> int16: ...

@final
class int32(int, metaclass=ValueType):
    def __new__(cls, value: SupportsIndex = ..., /) -> int32: ...

@final
class int64(int, metaclass=ValueType):
    def __new__(cls, value: SupportsIndex = ..., /) -> int64: ...

@final
class uint8(int, metaclass=ValueType):
    def __new__(cls, value: SupportsIndex = ..., /) -> uint8: ...

@final
class uint16(int, metaclass=ValueType):
    def __new__(cls, value: SupportsIndex = ..., /) -> uint16: ...

@final
class uint32(int, metaclass=ValueType):
    def __new__(cls, value: SupportsIndex = ..., /) -> uint32: ...

@final
class uint64(int, metaclass=ValueType):
    def __new__(cls, value: SupportsIndex = ..., /) -> uint64: ...

@final
class float32(float, metaclass=ValueType):
    def __new__(cls, value: SupportsFloat | SupportsIndex = ..., /) -> float32: ...

@final
class float64(float, metaclass=ValueType):
    def __new__(cls, value: SupportsFloat | SupportsIndex = ..., /) -> float64: ...

@final
class boolean(int, metaclass=ValueType):
    def __new__(cls, value: Any = ..., /) -> boolean: ...
