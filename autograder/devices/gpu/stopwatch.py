"""One timed run: from a cold cache, between two events, with the cost of launching hidden."""

from collections.abc import Callable

import cupy
import numpy as np

from autograder.devices.gpu import card

_ONE = (1, 1, 1)
_FLUSH_THREADS, _FLUSH_BYTES = 256, 16  # per block, and per thread
_SHORTEST_MS = 0.0005  # the resolution of an event


class Stopwatch:
    def __init__(self, own_kernels: card.LoadedModule, l2_bytes: int) -> None:
        self._kernels = own_kernels
        self._pinned = cupy.cuda.alloc_pinned_memory(4)
        self._is_open = np.frombuffer(self._pinned, np.int32, 1)
        # Twice the size, since the cache need not evict in order.
        self._flush_grid = (2 * l2_bytes // (_FLUSH_THREADS * _FLUSH_BYTES) + 1, 1, 1)
        self._zeros = cupy.zeros(self._flush_grid[0] * _FLUSH_THREADS * _FLUSH_BYTES, np.uint8)
        self._start, self._stop = cupy.cuda.Event(), cupy.cuda.Event()
        self._flush()  # once with no gate, to load it

    def milliseconds(self, queue: Callable[[], None]) -> float:
        """`queue` must have run before: loading a kernel behind a closed gate would wait for it."""
        self._is_open[0] = 0
        try:
            self._kernels.launch("wait_at_gate", _ONE, _ONE, [np.uint64(self._pinned.ptr)])
            self._flush()
            self._start.record()
            queue()
            self._stop.record()
        finally:
            self._is_open[0] = 1
        card.synchronise()
        return max(cupy.cuda.get_elapsed_time(self._start, self._stop), _SHORTEST_MS)

    def _flush(self) -> None:
        self._kernels.launch("flush_cache", self._flush_grid, (_FLUSH_THREADS, 1, 1), [self._zeros])
