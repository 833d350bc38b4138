"""The thread that compiles in the background. It ends with its work, since Python warns of a fork beside a thread."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from contextlib import suppress

STACK_SIZE = 8 * 2**20

Job = Callable[[], object]


class CompilerThread:
    def __init__(self, next_job: Callable[[], Job | None]) -> None:
        self.lock = threading.RLock()
        """Held to start the thread, and while it asks for its next job."""
        self.is_working = False
        self._next_job = next_job
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        with self.lock:
            if self.is_working or sys.is_finalizing():
                return
            thread = self._thread = threading.Thread(target=self._work, name="fastsite-compiler", daemon=True)
            own_size = threading.stack_size(STACK_SIZE)
            try:
                # If no thread can be had, the functions stay interpreted for now.
                with suppress(RuntimeError):
                    thread.start()
            finally:
                self.is_working = thread.is_alive()
                threading.stack_size(own_size)

    def join(self, timeout: float | None = None) -> bool:
        """Wait until the work in hand is done. False if it is not."""
        with self.lock:
            thread = self._thread
        if thread is not None and thread.is_alive() and thread is not threading.current_thread():
            thread.join(timeout)
        return thread is None or not thread.is_alive()

    def _take_job(self) -> Job | None:
        with self.lock:
            job = self._next_job()
            self.is_working = job is not None
            return job

    def _work(self) -> None:
        try:
            while job := self._take_job():
                job()
        except BaseException:
            self.is_working = False
            raise
