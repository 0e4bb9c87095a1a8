"""Stamps, and the order that barriers and `__syncwarp` put them in.

A stamp is an access in 64 bits. From the top: the block's clock, the block, the thread, the site,
and one flag. A block's clock ticks at each of its barriers, `__syncwarp`s, fences and releases.
"""

from typing import Any

from autograder.native import Record, helper, int32s, record, records_of
from autograder.trace import WARP_SIZE

THREAD_BITS = 10
OVERWRITTEN = 1  # the flag: a later write has changed the value that this one wrote

# How far apart two accesses are that these means do not order.
ORDERED, SAME_WARP, SAME_BLOCK, OTHER_BLOCK = range(4)

# One per slot. `synced` has, for each thread, a clock per lane of its warp: the thread has
# synchronised with whatever that lane did before then.
CLOCKS = record(
    now="i8", barrier="i8", synced="i8", is_synced="i8", who_shift="i8", clock_shift="i8"
)
clocks_at = records_of(CLOCKS)


@helper
def who_of(clocks: Record, stamp: int) -> int:
    """The block and the thread, as one number."""
    return (stamp & ((1 << clocks.clock_shift) - 1)) >> clocks.who_shift


@helper
def site_of(clocks: Record, stamp: int) -> int:
    return (stamp & ((1 << clocks.who_shift) - 1)) >> 1


@helper
def distance(clocks: Record, stamp: int, who: int, is_shared: int) -> int:
    """From an earlier access to one that `who` makes now."""
    other = who_of(clocks, stamp)
    difference, clock = other ^ who, stamp >> clocks.clock_shift
    if not (stamp and difference):
        return ORDERED
    if difference >> THREAD_BITS:
        return ORDERED if is_shared else OTHER_BLOCK  # that block had its own shared memory
    if clock < clocks.barrier:
        return ORDERED
    if difference >= WARP_SIZE:
        return SAME_BLOCK
    index = (who & ((1 << THREAD_BITS) - 1)) * WARP_SIZE + (other & (WARP_SIZE - 1))
    return ORDERED if clocks.is_synced and clock < int32s(clocks.synced)[index] else SAME_WARP


@helper
def sync_warp(clocks: Record, warp: int, lanes: int, merged: Any) -> None:
    """Each of `lanes` learns of the others, and of all that they had learned of.

    `merged` is room for a clock per lane.
    """
    synced = int32s(clocks.synced + 4 * warp * WARP_SIZE * WARP_SIZE)
    clocks.is_synced = 1
    for other in range(WARP_SIZE):
        merged[other] = clocks.now * (lanes >> other & 1)
    for step in range(2 * WARP_SIZE):  # gather from each lane, then hand to each
        lane = step % WARP_SIZE
        if lanes >> lane & 1:
            for other in range(WARP_SIZE):
                merged[other] = max(merged[other], synced[lane * WARP_SIZE + other])
                synced[lane * WARP_SIZE + other] = merged[other]
