"""Gives a site to everything that emits rows, and a place in memory to every local variable."""

from collections.abc import Mapping

from autograder import trace
from autograder.ptx.syntax import TYPE_BITS, Integer, Register
from autograder.simulator import state
from autograder.simulator.lowering.graph import Kernel, Local, Op, Operand, Segment
from autograder.simulator.lowering.unset import Suspects
from autograder.simulator.symbols import Symbols
from autograder.trace import Site

_EVENTS = {"ld": trace.LOAD, "st": trace.STORE, "atom": trace.UPDATE, "fence": trace.FENCE}
_FLAGS = {
    "acquire": trace.ACQUIRE,
    "release": trace.RELEASE,
    "acq_rel": trace.ACQUIRE | trace.RELEASE,
    "cta": trace.BLOCK_SCOPE,
    "cas": trace.CONDITIONAL,
}
_LOCAL_ALIGNMENT = 16


def add_sites(kernel: Kernel, symbols: Symbols, suspects: Mapping[Op, Suspects]) -> None:
    sites, first_guesses = kernel.sites, _first_guesses(kernel)
    sites.append(Site(trace.BLOCK_START, 0))  # for rows that come from no place in the program
    for segment in kernel.segments:
        first = len(sites)
        for op in segment.ops:
            if (op.opcode in _EVENTS and not is_surely_local(op)) or op.checks_value:
                op.site = len(sites)
                event = _EVENTS.get(op.opcode, trace.DECISION)
                flags = trace.ATOMIC if op in first_guesses else _flags(op)
                size, line = access_size(op), op.origin.line
                sites.append(Site(event, line, size, flags, suspects=suspects.get(op, ())))
        segment.sites = range(first, len(sites))
        if segment.ending >= state.STOP:
            segment.site, origin = len(sites), segment.origin
            text = segment.text or _assertion(segment, symbols)
            sites.append(Site(segment.event, origin.line, text=text, callers=origin.callers))
    _lay_out_locals(kernel)


def access_size(op: Op) -> int:
    bits = next((TYPE_BITS[m] for m in reversed(op.modifiers) if m in TYPE_BITS), 0)
    return bits // 8 * next((int(m[1]) for m in op.modifiers if m in ("v2", "v4")), 1)


def is_surely_local(op: Op) -> bool:
    """It accesses a local variable at a fixed place within its bounds, so nothing needs a check."""
    address = op.operands[0] if op.is_access else None
    if not isinstance(address, Local):
        return False
    return 0 <= address.offset + op.offset <= address.variable.size - access_size(op)


def _flags(op: Op) -> int:
    flags = trace.ATOMIC * op.is_atomic
    for modifier in op.modifiers:
        flags |= _FLAGS.get(modifier, 0)
    if op.results and (op.is_atomic or "volatile" in op.modifiers):
        flags |= trace.OBSERVES
    elif "exch" in op.modifiers:
        flags |= trace.BLIND
    return flags


def _first_guesses(kernel: Kernel) -> set[Op]:
    """Plain loads that start a compare-and-swap loop on the same address.

    This is how NVIDIA's guide builds new atomics. A stale guess only makes the swap fail, so
    these loads count as atomic.
    """
    writers: dict[Operand, list[Op]] = {}
    for op in kernel.ops():
        for result in op.results:
            writers.setdefault(result, []).append(op)

    def form(operand: Operand, depth: int = 0) -> object:
        """Equal for two addresses that are computed alike."""
        ops = writers.get(operand, [])
        if len(ops) != 1 or ops[0].is_atomic or depth > 8 or not ops[0].operands:
            return operand
        return ops[0].spelling, ops[0].offset, *(form(o, depth + 1) for o in ops[0].operands)

    guesses = set()
    for swap in kernel.ops():
        if swap.opcode != "atom" or "cas" not in swap.modifiers or len(swap.operands) < 2:
            continue
        values = [swap.operands[1]]
        for value in values:
            for op in writers.get(value, []):
                if op.opcode == "mov":
                    values += [
                        o for o in op.operands if isinstance(o, Register) and o not in values
                    ]
                elif op.opcode == "ld" and not op.is_atomic and op.offset == swap.offset:  # noqa: SIM102
                    if form(op.operands[0]) == form(swap.operands[0]):
                        guesses.add(op)
    return guesses


def _assertion(segment: Segment, symbols: Symbols) -> str:
    for op in segment.ops:
        if op.opcode == "assertion":
            text = op.operands[0]
            return (symbols.text_at(text.value) if isinstance(text, Integer) else "") or "…"
    return ""


def _lay_out_locals(kernel: Kernel) -> None:
    ops = [op for op in kernel.ops() if op.opcode != "forget"]
    used = dict.fromkeys(o.variable for op in ops for o in op.operands if isinstance(o, Local))
    for op in kernel.ops():
        if op.opcode == "forget":
            op.operands = [o for o in op.operands if isinstance(o, Local) and o.variable in used]
    kernel.locals = list(used)
    for is_per_call in (False, True):
        offset = 0
        for index, variable in enumerate(v for v in used if v.is_per_call == is_per_call):
            variable.index, variable.offset = index, offset
            offset += -(-variable.size // _LOCAL_ALIGNMENT) * _LOCAL_ALIGNMENT
