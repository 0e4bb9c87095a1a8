"""Runs one warp: the lanes with the lowest place go next, which is how lanes reconverge."""

from autograder.native import Record, bit_count, call, helper, int32s, location, lowest_bit
from autograder.simulator import state
from autograder.simulator.meetings import add_row, hold_meetings
from autograder.simulator.state import DEPTH, DEPTH_SHIFT, cache_at, segment_at
from autograder.trace import WARP_SIZE, row_at

_NOWHERE = 1 << 30  # above every place
_FEWEST_LANES = 8  # a step in fewer lanes takes about as long to simulate, so it counts as much
_TURN_STEPS = 1 << 20  # then the next warp runs, in case this one is waiting for it
_STARVED_STEPS = 1 << 27  # then the lanes left behind run, at the price of reconverging late
# A loop counts as spinning once it has read the same places this often and changed nothing.
_SPIN_POLLS = 3
_FRESH_POLL_WEIGHT = 4096  # polls of new addresses count this much less


@helper
def live_lanes(warp: Record) -> int:
    return warp.ready | warp.parked | warp.meeting | warp.at_barrier


@helper
def move(warp: Record, lanes: int, place: int) -> None:
    for lane in range(WARP_SIZE):
        warp.place[lane] = place if lanes >> lane & 1 else warp.place[lane]


@helper
def run_warp(machine: Record, block: Record, warp: Record) -> int:
    """Runs until no lane can go on, the turn is over, or Python is needed."""
    turn_ends = machine.steps + _TURN_STEPS
    while True:
        if not warp.ready and warp.meeting and not block.has_stopped:
            hold_meetings(machine, warp, live_lanes(warp))
        if not warp.ready:
            return state.RUNNING
        place = rival = _NOWHERE
        for lane in range(WARP_SIZE):
            place = min(place, warp.place[lane] if warp.ready >> lane & 1 else _NOWHERE)
        lanes = 0
        for lane in range(WARP_SIZE):
            other = warp.place[lane] if warp.ready >> lane & 1 else _NOWHERE
            lanes |= (other == place) << lane
            rival = min(rival, _NOWHERE if other == place else other)
        if machine.steps > turn_ends:
            warp.starved = warp.starved + _TURN_STEPS if lanes != warp.ready else 0
            if warp.starved > _STARVED_STEPS:
                warp.ready ^= lanes
                warp.parked |= lanes
                turn_ends = machine.steps + _TURN_STEPS
                continue
            return state.RUNNING
        status = _run_together(machine, block, warp, lanes, place, rival, turn_ends)
        if status != state.RUNNING:
            return status


@helper
def _run_together(
    machine: Record, block: Record, warp: Record, lanes: int, place: int, rival: int, turn_ends: int
) -> int:
    """Runs `lanes` from `place` for as long as they stay together and below `rival`."""
    count, depth = bit_count(lanes), -(place >> DEPTH_SHIFT)
    base = -depth * DEPTH
    registers = warp.registers + depth * machine.frame_bytes
    status = state.RUNNING
    while place < rival and machine.steps <= turn_ends:
        segment = segment_at(machine.segments, place - base)
        machine.segment, machine.lanes = place - base, lanes
        if not segment.code:
            status = state.NEEDS_CODE
        elif machine.steps > machine.max_steps:
            status = state.OUT_OF_STEPS
        elif machine.row_count > machine.row_capacity or machine.pause_in < 0:
            status = state.DRAIN
        if status != state.RUNNING:
            break

        rows = location(row_at(machine.rows, machine.row_count))
        for site in range(segment.first_site, segment.first_site + segment.rows):
            cache = cache_at(machine.caches, site)
            add_row(machine, cache.event, site, warp.index, lanes).region = cache.region
        taken = call(segment.code, location(machine), location(warp), registers, rows, lanes, depth)
        segment.lanes_run += count
        steps = segment.steps * max(count, _FEWEST_LANES)
        machine.steps += steps
        machine.pause_in -= steps
        if segment.poll >= 0:
            _note_poll(block, warp, row_at(rows, segment.poll))

        if segment.ending > state.BRANCH:
            return _end(machine, block, warp, segment, lanes, place)
        if segment.ending == state.JUMP:
            taken = lanes
        target, otherwise = base + segment.target, base + segment.otherwise
        if warp.idle_polls >= _SPIN_POLLS * _FRESH_POLL_WEIGHT:
            looping = (taken if target <= place else 0) | (lanes ^ taken) * (otherwise <= place)
            if looping:
                warp.ready ^= looping
                warp.parked |= looping
                warp.idle_polls, rival = 0, -_NOWHERE
        if taken and taken != lanes:
            segment.splits += 1
            move(warp, taken, target)
            lanes, place = lanes ^ taken, otherwise
            break
        place = target if taken else otherwise
    move(warp, lanes, place)
    return status


@helper
def _note_poll(block: Record, warp: Record, row: Record) -> None:
    address = row.address[lowest_bit(row.lanes)]
    is_repeat = False
    for index in range(state.POLLS_KEPT):
        is_repeat |= warp.polled[index] == address
    if row.changed:
        warp.idle_polls, block.has_moved = 0, 1
    elif is_repeat:
        warp.idle_polls += _FRESH_POLL_WEIGHT
    else:
        warp.polls += 1
        warp.polled[warp.polls % state.POLLS_KEPT] = address
        warp.idle_polls = (warp.idle_polls + 1) % _FRESH_POLL_WEIGHT
        if not warp.idle_polls:
            warp.idle_polls = _SPIN_POLLS * _FRESH_POLL_WEIGHT


@helper
def _end(
    machine: Record, block: Record, warp: Record, segment: Record, lanes: int, place: int
) -> int:
    """Carries out every ending but a jump or a branch."""
    ending, depth = segment.ending, -(place >> DEPTH_SHIFT)
    stack, base = int32s(warp.stack), -depth * DEPTH
    if ending == state.CALL and depth >= machine.max_depth:
        return state.TOO_DEEP
    if ending in (state.CALL, state.RETURN):
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            if ending == state.CALL:
                stack[depth * WARP_SIZE + lane] = base + segment.otherwise
                warp.place[lane] = base - DEPTH + segment.target
            else:
                warp.place[lane] = stack[(depth - 1) * WARP_SIZE + lane]
        return state.RUNNING
    if ending == state.PRINT:
        move(warp, lanes, base + segment.target)
        return state.PRINTS
    warp.ready ^= lanes
    if ending == state.EXIT:
        block.has_moved = 1
    elif ending == state.STOP:
        event = cache_at(machine.caches, segment.site).event
        add_row(machine, event, segment.site, warp.index, lanes).faulty = lanes
        block.has_stopped = 1
    else:
        move(warp, lanes, place)
        if ending == state.WAIT_FOR_BLOCK:
            warp.at_barrier |= lanes
        else:
            warp.meeting |= lanes
            hold_meetings(machine, warp, live_lanes(warp))
    return state.RUNNING
