"""Moves values between their forms (unboxed, tagged, boxed) and their owners (machine code, frame, heap)."""

from __future__ import annotations

from collections.abc import Iterable

from .layout import L, is_immortal
from .text import Text, address_of, bits_of, is_literal, pointer_literal
from .values import NUMBER_KINDS, UNKNOWN, UNSET, Hold, Key, State, Value

FRAME = "%frame"
# Freeing one of these runs no code and frees nothing else.
_LEAVES = (int, float, str, bool, type(None))


class References(Text):
    def __init__(self) -> None:
        super().__init__()
        self.state = State()

    # Words

    def bits(self, word: str) -> str:
        return str(bits_of(word)) if is_literal(word) else self.op(f"ptrtoint ptr {word} to i64")

    def has_tag(self, word: str, tag: int) -> str:
        return self.compare("eq", "i64", self.op(f"and i64 {self.bits(word)}, {L.tag_bits}"), tag)

    def word(self, value: Value) -> str:
        """For a number this says only whether it is set and boxed. `full_word` has the number too."""
        if value.word is None:
            if not value.stored:
                return self.full_word(value)
            value.word = self.load("ptr", FRAME, min(value.stored)[1])
        return value.word

    def full_word(self, value: Value) -> str:
        """The word as a frame holds it."""
        if value.is_pointer or value.number is None or value.stored:
            return self.word(value)
        if value.constant is not UNKNOWN:
            value.word = pointer_literal(value.constant << 2 | L.tag_int)
            return value.word
        word = value.word
        if word is None:
            value.word = self._tagged(value)
        else:
            self.own(value)
            is_bare = self.negate(self.has_tag(word, 0))
            if value.may_be_unset:
                is_bare = self.op(f"and i1 {is_bare}, {self.compare('ne', 'ptr', word, UNSET)}")
            value.word = self.either(is_bare, "ptr", lambda: self._tagged(value), lambda: word)
        value.hold = Hold.OWNED
        return value.word

    def _tagged(self, value: Value) -> str:
        if value.cls is int:
            shifted = self.op(f"shl i64 {value.number}, 2")
            fits = self.compare("eq", "i64", self.op(f"ashr i64 {shifted}, 2"), value.number or "")
            word = self.op(f"inttoptr i64 {self.op(f'or i64 {shifted}, {L.tag_int}')} to ptr")
        else:
            biased = self.op(f"add i64 {self.op(f'bitcast double {value.number} to i64')}, {L.float_bias}")
            turned = self.call("i64", "llvm.fshl.i64", f"i64 {biased}", f"i64 {biased}", "i64 4")
            word = self.op(f"inttoptr i64 {turned} to ptr")
            fits = self.has_tag(word, L.tag_float)
        return self.either(fits, "ptr", lambda: word, lambda: self._new_box(value), likely=True)

    def _new_box(self, value: Value) -> str:
        if value.number is None:
            return self.call("ptr", "box_word", f"ptr {value.word}")
        helper = "box_int" if value.cls is int else "box_float"
        return self.call("ptr", helper, f"{NUMBER_KINDS[value.cls]} {value.number}")

    def box(self, value: Value) -> str:
        """The object, for a value that is set. All its registers share the box."""
        if value.is_pointer:
            return self.word(value)
        if value.constant is not UNKNOWN and not value.stored:
            value.word, value.hold = address_of(value.constant), Hold.STATIC
        elif value.word is None and not value.stored:
            value.word, value.hold = self._new_box(value), Hold.OWNED
        else:
            word = self.word(value)
            self.own(value)

            def box_in_place() -> str:
                box = self._new_box(value)
                for _, offset in value.stored:
                    self.store("ptr", box, FRAME, offset)
                return box

            value.word = self.either(self.has_tag(word, 0), "ptr", lambda: word, box_in_place)
        value.is_pointer = True
        return value.word

    # Counts

    def add_to_count(self, pointer: str, amount: int) -> str:
        """Gives the new count."""
        kind = "i32" if is_immortal(None) else "i64"
        count = self.load(kind, pointer, L.count)
        # The low half of an immortal object's count is negative. Writing it back saves a branch.
        step = self.op(f"zext i1 {self.compare('sge', kind, count, 0)} to i32") if kind == "i32" else 1
        count = self.op(f"{'add' if amount > 0 else 'sub'} {kind} {count}, {step}")
        self.store(kind, count, pointer, L.count)
        return f"{kind} {count}"

    def incref(self, pointer: str) -> None:
        if L.calls_to_count:
            self.call("void", "incref", f"ptr {pointer}")
        else:
            self.add_to_count(pointer, 1)

    def decref(self, pointer: str, may_free: bool = True) -> None:
        """The caller has called `forget_heap`, if freeing this can run other code."""
        if L.calls_to_count:
            self.call("void", "decref", f"ptr {pointer}")
            return
        count = self.add_to_count(pointer, -1)
        if may_free:
            with self.when(self.op(f"icmp eq {count}, 0"), likely=False):
                self.call("void", "deallocate", f"ptr {pointer}")

    def add_reference(self, value: Value) -> None:
        if not value.is_counted or (value.word is None and not value.stored):
            return
        word = self.word(value)
        if value.is_pointer:
            self.incref(word)
        elif not is_literal(word):
            with self.when(self.has_tag(word, 0)):
                self.incref(word)

    def own(self, value: Value) -> None:
        """Makes sure that the frame or the machine code has a reference."""
        if not value.stored and value.hold != Hold.OWNED and value.word is not None:
            self.add_reference(value)
            value.hold = Hold.OWNED

    def own_borrowed(self, least: Hold = Hold.BORROWED) -> None:
        for value in self.state.values():
            if least <= value.hold < Hold.OWNED:
                self.own(value)

    def forget_heap(self) -> None:
        """Comes before anything that can run other code, as a finalizer can."""
        self.own_borrowed()
        self.state.facts.clear()
        for value in self.state.registers.values():
            if value.stored and not value.is_pointer:
                value.word = None  # a debugger may box it in place

    def note_overwrite(self) -> None:
        for value in self.state.values():
            if value.hold == Hold.BORROWED:
                value.hold = Hold.EXPOSED

    def release(self, value: Value) -> None:
        """Drops a value, if it has left its last register."""
        if value.keys or value.hold != Hold.OWNED or value.word is None:
            return
        value.hold = Hold.STATIC
        if not value.is_counted or (is_literal(value.word) and not value.is_pointer):
            return
        may_free = value.constant is UNKNOWN and value.cls is not bool
        if may_free and value.cls in _LEAVES:
            self.own_borrowed(Hold.EXPOSED)
        elif may_free:
            self.forget_heap()
        if value.is_pointer:
            self.decref(value.word, may_free)
        else:
            with self.when(self.has_tag(value.word, 0), likely=False if value.number else None):
                self.decref(value.word, may_free)

    # The frame

    def scalar(self, value: Value) -> str:
        if value.number is None:
            value.number = self.load(NUMBER_KINDS[value.cls], FRAME, min(value.stored)[1])
        return value.number

    def keep_in_frame(self, key: Key) -> None:
        value = self.state.registers[key]
        if key in value.stored:
            return
        if key[1] < 0:
            self.store(NUMBER_KINDS[value.cls], self.scalar(value), FRAME, key[1])
        else:
            word = self.box(value) if len(value.keys) > 1 else self.full_word(value)
            if value.stored or value.hold != Hold.OWNED:
                self.add_reference(value)
            self.store("ptr", word, FRAME, key[1])
            value.hold = Hold.STATIC
        value.stored |= {key}

    def take_from_frame(self, key: Key) -> None:
        value = self.state.registers[key]
        if key not in value.stored:
            return
        if key[1] < 0:
            self.scalar(value)
        else:
            word = self.word(value)
            self.store("ptr", UNSET, FRAME, key[1])
            if len(value.stored) == 1:
                value.hold = Hold.OWNED
                if value.is_counted and not value.is_pointer:
                    value.constant = UNKNOWN  # it may have been boxed in place, and a constant's word is not kept
            elif value.is_counted:
                self.decref(word, may_free=False)
        value.stored -= {key}

    def synchronize(self) -> None:
        """Brings the frame into step, for code that may read it, box its numbers in place, and change anything."""
        for key in self.state.registers:
            self.keep_in_frame(key)
        for value in self.state.values():
            if not (value.is_pointer and value.word and is_literal(value.word)):
                value.word = None
        self.state.facts.clear()

    # Registers

    def detach(self, key: Key) -> Value | None:
        """Empties a register. The caller releases the value, once all that it still needs is in a register."""
        value = self.state.registers.get(key)
        if value is not None:
            if key[1] >= 0:
                self.take_from_frame(key)
            del self.state.registers[key]
            value.keys -= {key}
        return value

    def update(self, emptied: Iterable[Key] = (), written: Iterable[tuple[Key, Value | None]] = ()) -> None:
        """Ends an instruction. What leaves the registers is released in that order."""
        dropped = [self.detach(key) for key in emptied]
        for key, value in written:
            dropped.append(self.detach(key))
            if value is not None:
                self.state.bind(key, value)
        for value in dropped:
            if value is not None:
                self.release(value)
