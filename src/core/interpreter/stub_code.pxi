# Stubs: Python code objects that stand for compiled code in frames, in tracebacks and for `inspect`.
#
# A stub is a function that returns None, followed by a code unit for each instruction, at that instruction's position.
# This runs no Python code, which could be interrupted where an error has nowhere to go.

cdef enum:
    CODE_UNIT = 2          # bytes
    MOST_UNITS_IN_ENTRY = 8
    LONG_FORM = 0x80 | 14 << 3  # begins an entry of CPython's table of locations: see its InternalDocs/code_objects.md

# The `co_names` by which a stub is known. Whoever runs a function's `__code__` reads it in a NameError.
STUB_NAMES = ("<the body of a compiled function, which CPython cannot run>",)
cdef tuple FRAME_FIELDS = (
    "co_name", "co_qualname", "co_varnames", "co_nlocals", "co_posonlyargcount", "co_argcount", "co_kwonlyargcount",
    "co_flags",
)
cdef object refusing_code = None


cdef int write_varint(bytearray table, unsigned int number) except -1:
    while number >= 64:
        table.append(64 | number & 63)
        number >>= 6
    table.append(number)
    return 0


cdef int write_locations(bytearray table, object span, int line_before, int units) except -1:
    """Puts code units at a Span, and gives its line."""
    cdef int line = span[1], change = line - line_before
    cdef int last_line = span[3] or line
    while units > 0:
        table.append(LONG_FORM | min(units, MOST_UNITS_IN_ENTRY) - 1)
        write_varint(table, -change << 1 | 1 if change < 0 else change << 1)
        write_varint(table, max(last_line - line, 0))
        write_varint(table, 0 if span[2] is None else span[2] + 1)
        write_varint(table, 0 if span[4] is None else span[4] + 1)
        units, change = units - MOST_UNITS_IN_ENTRY, 0
    return line


cdef inline int units_before_instructions() except -1:
    return len(empty_function.__code__.co_code) // CODE_UNIT


cdef object new_stub(dict fields, object start, list spans, object model=None):
    """`fields` are as for `CodeType.replace`. The function begins at the Span `start`."""
    cdef bytearray table = bytearray()
    model = model or empty_function.__code__
    cdef bytes beginning = model.co_code
    cdef int line = start[1], units = len(beginning) // CODE_UNIT
    current = start
    for span in spans:
        if span is not current:
            line, current, units = write_locations(table, current, line, units), span, 0
        units += 1
    write_locations(table, current, line, units)
    return model.replace(
        co_code=beginning + beginning[len(beginning) - CODE_UNIT :] * len(spans), co_linetable=bytes(table),
        co_filename=start[0], co_firstlineno=start[1], co_names=STUB_NAMES, **fields,
    )


def make_stub(dict fields not None, object start, /) -> object:
    """A code object with these fields, at a position. A call of it binds arguments, and then raises."""
    return new_stub(fields, start, [], refusing_code)


cdef dict fields_of_frames(Code code):
    return dict(zip(FRAME_FIELDS, code.stub_fields))


cdef object span_at(Code code, int index):
    place = code.places[code.body.places[index].source]
    return code.start if place is None or place[1] is None else place[1]


cdef object stub_of(Code code):
    """The code of this code's Python frames. It has one file, so instructions from any other are at its start."""
    cdef int index
    cdef list spans
    if code.stub is None:
        spans = [span_at(code, index) for index in range(code.length)]
        code.has_other_files = any([each[0] != code.start[0] for each in spans])
        spans = [each if each[0] == code.start[0] else code.start for each in spans]
        stub = new_stub(fields_of_frames(code), code.start, spans)
        with cython.critical_section(code):
            if code.stub is None:
                code.stub = stub
    return code.stub
