"""The one context of a process: its memory, its queue of work, its clock and its sticky error."""

import collections
import itertools
import threading

from stand_in_driver.library import INVALID_HANDLE, Failure, check
from stand_in_driver.memory import Memory


class Hang(Exception):
    """The kernel will never end."""


class Context:
    """Work waits in the queue until the host needs it done, so a kernel sees later host writes."""

    def __init__(self):
        self.device = 0
        self.memory = Memory()
        self.milliseconds = 0.0  # made up
        self.error = 0
        self.queued = 0  # pieces of work so far, done or not
        self.done = 0
        self._queue = collections.deque()
        self._is_running = self._is_hung = False
        self._objects = {}
        self._handles = itertools.count(0x1000)

    def add(self, thing):
        handle = next(self._handles)
        self._objects[handle] = thing
        return handle

    def find(self, handle):
        if handle not in self._objects:
            raise Failure(INVALID_HANDLE)
        return self._objects[handle]

    def remove(self, handle):
        self._objects.pop(handle, None)

    def enqueue(self, work):
        self._queue.append(work)
        self.queued += 1

    def advance(self, position):
        """Runs the queue up to `position`. False if a kernel before it never ends."""
        if self._is_running:  # the garbage collector frees something in the middle of a kernel
            return True
        self._is_running = True
        try:
            while self.done < position and not (self.error or self._is_hung):
                self._queue.popleft()()
                self.done += 1
        except Failure as failure:
            self.error = failure.code
        except Hang:
            self._is_hung = True
        finally:
            self._is_running = False
        check(self.error)
        return self.done >= position

    def synchronize(self, position=None):
        if not self.advance(self.queued if position is None else position):
            threading.Event().wait()


context = Context()
