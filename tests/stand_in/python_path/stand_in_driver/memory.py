"""Device memory and pinned host memory.

A device pointer is the simulator's own address, so it works wherever a kernel finds it, and the
host cannot read through it. A pinned pointer is the host's, and is translated at a launch.
"""

import itertools
import mmap

import numpy as np

from autograder.simulator import addresses
from autograder.simulator.memory import Buffer
from autograder.trace import REGION_SHIFT, Region
from stand_in_driver.library import INVALID_VALUE, Failure

_GARBAGE = 0xA5  # what fresh memory holds


class Memory:
    def __init__(self):
        self.buffers = {}  # by region number
        self._pinned = {}  # by host address
        self._numbers = itertools.count(addresses.FIRST_ARRAY)

    def allocate(self, size, space="global"):
        start = addresses.start_of(next(self._numbers))
        data = np.frombuffer(mmap.mmap(-1, max(size, 1)), np.uint8)[:size]
        data[:] = _GARBAGE
        self.buffers[start >> REGION_SHIFT] = Buffer(Region("memory", space, start, size), data)
        return start

    def allocate_pinned(self, size):
        buffer = self.buffers[self.allocate(size) >> REGION_SHIFT]
        self._pinned[buffer.data.ctypes.data] = buffer
        return buffer.data.ctypes.data

    def free(self, address):
        self.buffers.pop(self.for_device(address) >> REGION_SHIFT, None)
        self._pinned.pop(address, None)

    def bytes_used(self):
        return sum(buffer.region.size for buffer in self.buffers.values())

    def is_on_device(self, address):
        return address >> REGION_SHIFT >= addresses.FIRST_ARRAY

    def for_device(self, address):
        """The kernel's address for a byte of pinned memory. Any other number stays as it is."""
        for host, buffer in self._pinned.items():
            if host <= address < host + buffer.region.size:
                return buffer.region.start + address - host
        return address

    def view(self, address, size):
        """These bytes, which must lie within one allocation."""
        address = self.for_device(address)
        buffer = self.buffers.get(address >> REGION_SHIFT)
        if not buffer or not 0 <= address - buffer.region.start <= buffer.region.size - size:
            raise Failure(INVALID_VALUE)
        return buffer.data[address - buffer.region.start :][:size]
