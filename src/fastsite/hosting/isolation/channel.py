"""Calls between two processes over a pair of pipes, in either direction, from any thread and nested to any depth.

A thread that waits for a reply serves the calls that the other side makes on its behalf. Together these are a chain.
"""

from __future__ import annotations

import io
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from queue import Empty, SimpleQueue
from typing import IO, Any, NamedTuple
from weakref import WeakValueDictionary

from ...compiler import Cancellation
from ..errors import IsolationError, ScriptError
from .copying import copyable_error, is_copied
from .proxies import CallableProxy, Proxy

_POLL_SECONDS = 0.02


class _Packet(NamedTuple):
    data: bytes
    objects: list[Any]
    """What the pickle refers to by index. They are kept alive until the packet is on its way."""


class Request(NamedTuple):
    number: int
    chain: int
    timeout: float | None
    payload: Any
    cancel: Cancellation


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], *, is_host: bool) -> None:
        self.is_closed = False
        self._numbers = count(is_host, 2)  # the two sides never use the same one
        self._outbox: SimpleQueue[Any] = SimpleQueue()
        self._released: SimpleQueue[Any] = SimpleQueue()
        self._inboxes: dict[int, SimpleQueue[Any]] = {}
        self._serving: dict[int, Cancellation] = {}
        self._exported: dict[int, tuple[object, int]] = {}
        self._proxies: WeakValueDictionary[int, Proxy] = WeakValueDictionary()
        self._lock = threading.RLock()
        self._thread = threading.local()
        # No caller touches a pipe, so none can be stuck in one.
        for work, pipe in (self._read, incoming), (self._write, outgoing), (self._drop, self._released):
            threading.Thread(target=work, args=(pipe,), name="fastsite-channel", daemon=True).start()

    def call(self, function: object, /, *args: object, **kwargs: object) -> Any:
        """Call a function in the other process."""
        return self.request((function, args, kwargs))

    def request(self, call: object, timeout: float | None = None, watch: Callable[[int], None] | None = None) -> Any:
        """`watch(number)` is called often while the reply is awaited."""
        payload, number = self._encode(call), next(self._numbers)
        outer = getattr(self._thread, "chain", None)
        chain = self._thread.chain = number if outer is None else outer
        is_first = chain not in self._inboxes
        inbox = self._inboxes.setdefault(chain, SimpleQueue())
        try:
            self.post("call", number, chain, timeout, self._seal(payload))
            reply = self._await(number, inbox, watch)
        finally:
            self._thread.chain = outer
            if is_first:
                del self._inboxes[chain]
        value, error, cause = self._decode(reply)
        if error is not None:
            raise error from cause
        return value

    def post(self, *message: object) -> None:
        if not self.is_closed:
            self._outbox.put(message)

    def close(self) -> None:
        if self.is_closed:
            return
        self.is_closed = True
        self._outbox.put(None)
        self._released.put(None)
        self._exported.clear()
        for inbox in list(self._inboxes.values()):
            inbox.put(None)

    # What the two sides do differently

    def begin_chain(self, request: Request) -> None:
        """Serve a call that no thread here is waiting on."""
        threading.Thread(target=self.serve, args=(request,), name="fastsite-call", daemon=True).start()

    def perform(self, request: Request, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        return function(*args, **kwargs)

    def ending(self) -> Exception:
        return IsolationError("the other process has ended")

    def resolve(self, value: object) -> object:
        """What is sent in place of a value."""
        return value

    # Messages

    def _await(self, number: int, inbox: SimpleQueue[Any], watch: Callable[[int], None] | None) -> Any:
        while not (self.is_closed and inbox.empty()):
            try:
                message = inbox.get(timeout=watch and _POLL_SECONDS)
            except Empty:
                message = None
            if isinstance(message, Request):
                self.serve(message)
            elif message is not None and message[0] == number:
                return message[1]
            if watch is not None:
                watch(number)
        raise self.ending()

    def serve(self, request: Request, before_reply: Callable[[], object] = bool) -> None:
        outer, self._thread.chain = getattr(self._thread, "chain", None), request.chain
        try:
            reply = self._encode((self.perform(request, *self._decode(request.payload)), None, None))
        except BaseException as error:
            reply = self._encode_error(error)
            if isinstance(error, KeyboardInterrupt) and outer is not None:
                raise
        finally:
            self._thread.chain = outer
            del self._serving[request.number]
        before_reply()
        self.post("reply", request.number, request.chain, self._seal(reply))

    def _encode_error(self, error: BaseException) -> _Packet:
        try:
            return self._encode((None, copyable_error(error), error.__cause__ and copyable_error(error.__cause__)))
        except Exception as failure:
            return self._encode((None, RuntimeError(f"a {type(error).__name__} cannot be sent: {failure}"), None))

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            for message in iter(self._outbox.get, None):
                pipe.write(pickle.dumps(message))
                pipe.flush()

    def _drop(self, released: SimpleQueue[Any]) -> None:
        """A finalizer may call the other side, so it must not run in the thread that reads the reply."""
        for objects in iter(released.get, None):
            objects.clear()

    def _read(self, pipe: IO[bytes]) -> None:
        # Anything that is not a message means that the other side is broken.
        with suppress(Exception), pipe:
            while True:
                self._receive(*pickle.load(pipe))
        self.close()

    def _receive(self, kind: str, number: int, *rest: Any) -> None:
        if kind == "call":
            chain, timeout, payload = rest
            request = Request(
                number, chain, timeout, self._open(payload), self._serving.setdefault(number, Cancellation())
            )
            inbox = self._inboxes.get(chain)
            (self.begin_chain if inbox is None else inbox.put)(request)
        elif kind == "reply":
            payload = self._open(rest[1])
            if inbox := self._inboxes.get(rest[0]):
                inbox.put((number, payload))
        elif kind == "cancel" and (cancellation := self._serving.get(number)):
            cancellation.cancel()
        elif kind == "release":
            self._released.put([self._release(number, rest[0])])

    # Objects. The owner counts how often it has sent one, and a proxy that dies says how often it was received.

    def _encode(self, value: object) -> _Packet:
        buffer = io.BytesIO()
        pickler = _Pickler(buffer, self)
        try:
            pickler.dump(value)
        except RecursionError:
            raise ScriptError("a value is nested too deeply to copy to the other process", "RecursionError") from None
        return _Packet(buffer.getvalue(), pickler.objects)

    def _seal(self, packet: _Packet) -> tuple[bytes, list[tuple[str, int]]]:
        return packet.data, list(map(self._refer, packet.objects))

    def _open(self, sealed: tuple[bytes, list[tuple[str, int]]]) -> _Packet:
        """Follows the references at once, before a later message can release them."""
        return _Packet(sealed[0], [self._follow(*reference) for reference in sealed[1]])

    def _decode(self, packet: _Packet) -> Any:
        return _Unpickler(packet).load()

    def _refer(self, value: Any) -> tuple[str, int]:
        if issubclass(type(value), Proxy) and value._channel is self:
            return "yours", value._key
        with self._lock:
            self._exported[id(value)] = value, self._exported.get(id(value), (None, 0))[1] + 1
        return "callable" if callable(value) else "object", id(value)

    def _follow(self, kind: str, key: int) -> object:
        if kind == "yours":
            return self._exported[key][0]
        proxy = self._proxies.get(key)
        if proxy is None:
            proxy = self._proxies[key] = (CallableProxy if kind == "callable" else Proxy)(self, key)
        proxy._receipts[0] += 1
        return proxy

    def _release(self, key: int, receipts: int) -> object:
        with self._lock:
            value, sent = self._exported.pop(key)
            if sent > receipts:
                self._exported[key] = value, sent - receipts
        return value


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], channel: Channel) -> None:
        super().__init__(file)
        self.channel = channel
        self.objects: list[object] = []

    def persistent_id(self, value: Any) -> int | None:
        if is_copied(value):
            return None
        value = self.channel.resolve(value)
        if issubclass(type(value), Proxy) and value._channel.is_closed and value._channel is not self.channel:
            raise IsolationError("this object lived in a process that has ended")
        self.objects.append(value)
        return len(self.objects) - 1


class _Unpickler(pickle.Unpickler):
    def __init__(self, packet: _Packet) -> None:
        super().__init__(io.BytesIO(packet.data))
        self.objects = packet.objects

    def persistent_load(self, index: int) -> object:
        return self.objects[index]
