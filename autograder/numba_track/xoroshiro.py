"""`numba.cuda.random`: Blackman and Vigna's xoroshiro128+, seeded and spaced as Numba does it."""

import functools
import math
import operator
from collections.abc import Callable
from sys import _getframe
from types import FrameType
from typing import Any

import numpy as np

from autograder.numba_track import steps
from autograder.numba_track.arrays import Array
from autograder.numba_track.running import Refused, now
from autograder.numba_track.values import cast_to

STATE = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)
_WORD = 2**64 - 1
_JUMP = 0xD86B048B86AA9922_BEAC0467EBA5FACB  # the polynomial for 2**64 steps
_uint64 = cast_to(np.dtype(np.uint64)).make


def first_states(count: int, seed: int, skipped: int) -> np.ndarray[Any, Any]:
    """Each is 2**64 steps on from the one before."""
    word = (int(seed) + 0x9E3779B97F4A7C15) & _WORD  # one round of SplitMix64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        word = (word ^ word >> shift) * factor & _WORD
    state, states, tables = (word << 64 | word).to_bytes(16, "little"), bytearray(), _jump_tables()
    for number in range(skipped + count):
        states += state if number >= skipped else b""
        state = functools.reduce(operator.xor, map(list.__getitem__, tables, state)).to_bytes(
            16, "little"
        )
    return np.frombuffer(states, STATE).copy()


def _step(low: int, high: int) -> tuple[int, int]:
    high ^= low
    return ((low << 55 | low >> 9) ^ high ^ high << 14) & _WORD, (high << 36 | high >> 28) & _WORD


@functools.cache
def _jump_tables() -> list[list[int]]:
    """A jump is linear, so each byte of a state has its own share in the next."""
    tables = [[0] for _ in range(16)]
    for bit in range(128):
        (high, low), jumped = divmod(1 << bit, 2**64), 0
        for power in range(128):
            jumped ^= (high << 64 | low) * (_JUMP >> power & 1)
            low, high = _step(low, high)
        tables[bit // 8] += [share ^ jumped for share in tables[bit // 8]]
    return tables


def _next(states: Any, index: Any, frame: FrameType) -> int:
    """In a kernel the states are rows of two words."""
    if not (isinstance(states, Array) and states.shape[1:] == (2,)):
        raise Refused("The first argument must come from create_xoroshiro128p_states().")
    now.fuel -= 2 * steps.ACCESS_UNITS
    memory, at = states.memory, states.locate((index, 0), frame)
    low, high = int(memory.load(at, frame)), int(memory.load(at + 1, frame))
    for element, word in enumerate(_step(low, high), at):
        memory.store(element, _uint64(word), frame)
    return (low + high) & _WORD


def _uniform(states: Any, index: Any, frame: FrameType) -> float:
    return (_next(states, index, frame) >> 11) / 2**53


def _normal(states: Any, index: Any, frame: FrameType) -> Any:
    """By Box and Muller's method. Numba draws float32s for it in either precision."""
    radius, turn = (float(np.float32(_uniform(states, index, frame))) for _ in range(2))
    return np.sqrt(-2 * np.log(radius)) * math.cos(2 * math.pi * turn)


def _drawing(draw: Callable[[Any, Any, FrameType], Any], type: Any) -> Callable[..., Any]:
    return lambda states, index: type(draw(states, index, _getframe(1)))


NAMES = {
    "xoroshiro128p_next": _drawing(_next, _uint64),
    "xoroshiro128p_uniform_float32": _drawing(_uniform, np.float32),
    "xoroshiro128p_uniform_float64": _drawing(_uniform, np.float64),
    "xoroshiro128p_normal_float32": _drawing(_normal, np.float32),
    "xoroshiro128p_normal_float64": _drawing(_normal, np.float64),
}
