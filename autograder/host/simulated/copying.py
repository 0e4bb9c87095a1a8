"""The calls that copy and fill memory, and what can be wrong with them."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograder.checks import words
from autograder.findings import Finding
from autograder.host.simulated.errors import Code, Mistake
from autograder.host.simulated.memory import Block
from autograder.host.simulated.runtime import Runtime, call

_KINDS = ("HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default")
_TO_DEVICE, _FROM_DEVICE, _DEFAULT = 1, 2, 4
_UNKNOWN = 2**64 - 1
_LONGEST_PADDING = 15  # a longer gap in what is written lies between elements, not in a struct

Grid = np.ndarray[Any, Any]


@dataclass(frozen=True)
class _End:
    """One end of a copy: rows of bytes, `pitch` apart."""

    role: str  # "source" or "destination"
    address: int
    pitch: int
    room: int = _UNKNOWN  # in the host's variable, if the compiler knew it
    block: Block | None = None

    @property
    def is_on_device(self) -> bool | None:
        """None if it is on either side."""
        return None if self.block and self.block.is_on_host_too else bool(self.block)

    def span(self, width: int, rows: int) -> int:
        return self.pitch * (rows - 1) + width

    def rows_of(self, whole: Grid, width: int, rows: int) -> Grid:
        """`whole` has an element for each byte of the block."""
        start = self.address - self.block.address if self.block else 0
        strides = (self.pitch * whole.itemsize, whole.itemsize)
        return np.ndarray((rows, width), whole.dtype, whole, start * whole.itemsize, strides)


@call("cudaMemcpy", "cudaMemcpyAsync")
def _copy(
    runtime: Runtime, to: int, room: int, source: int, held: int, size: int, kind: int, stream: int
) -> Code | None:
    ends = _End("destination", to, size, room), _End("source", source, size, held)
    return _move(runtime, *ends, size, 1, kind, stream)


@call("cudaMemcpy2D", "cudaMemcpy2DAsync", "cudaMemcpy3D", "cudaMemcpy3DAsync")
def _copy_rows(
    runtime: Runtime, to: int, to_pitch: int, source: int, pitch: int, width: int, *rest: int
) -> Code | None:
    _check_pitch(min(to_pitch, pitch), width)
    ends = _End("destination", to, to_pitch), _End("source", source, pitch)
    return _move(runtime, *ends, width, *rest)


@call("cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync")
def _copy_to_symbol(
    runtime: Runtime, symbol: int, offset: int, source: int, held: int, size: int, *rest: int
) -> Code | None:
    with runtime.managed_variables_on_device():
        return _copy(
            runtime, _address_of(runtime, symbol) + offset, _UNKNOWN, source, held, size, *rest
        )


@call("cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync")
def _copy_from_symbol(
    runtime: Runtime, symbol: int, offset: int, to: int, room: int, size: int, *rest: int
) -> Code | None:
    with runtime.managed_variables_on_device():
        return _copy(
            runtime, to, room, _address_of(runtime, symbol) + offset, _UNKNOWN, size, *rest
        )


@call("cudaGetSymbolAddress")
def _symbol_address(runtime: Runtime, result: int, symbol: int) -> None:
    runtime.store(result, "Q", _address_of(runtime, symbol))


@call("cudaGetSymbolSize")
def _symbol_size(runtime: Runtime, result: int, symbol: int) -> None:
    _address_of(runtime, symbol)
    runtime.store(result, "Q", runtime.module.variables[symbol].size)


@call(*(f"cudaMemset{shape}{when}" for shape in ("", "2D", "3D") for when in ("", "Async")))
def _fill(
    runtime: Runtime, to: int, pitch: int, byte: int, width: int, rows: int, stream: int
) -> None:
    runtime.handle("stream", stream)
    _check_pitch(pitch, width)
    if not width or not rows:
        return
    end = _End("destination", to, pitch, block=runtime.memory.find(to))
    with _excusing(end):
        _check_extent(runtime, end, end.span(width, rows))
        if end.block:
            _put(runtime, end, np.broadcast_to(np.uint8(byte % 256), (rows, width)), None)
            if end.block.kind != "device" and not runtime.current.name.endswith("Async"):
                runtime.unfinished.finish()
        elif _is_managed_variable(runtime, to):
            _put(runtime, end, np.full((rows, width), byte % 256, np.uint8), None)
        else:
            why = f"is given {_host_pointer(runtime, to)}. For host memory, use memset."
            raise Mistake("host pointer where a device pointer belongs", why)


def _move(
    runtime: Runtime, to: _End, source: _End, width: int, rows: int, kind: int, stream: int
) -> Code | None:
    runtime.handle("stream", stream)
    is_async = runtime.current.name.endswith("Async")
    if not width or not rows:
        return None
    to, source = (replace(end, block=runtime.memory.find(end.address)) for end in (to, source))
    # A copy to the host's ordinary memory waits, even if it is called asynchronous.
    if (not is_async or not to.block) and runtime.wait():
        return runtime.fault
    with _excusing(to, source):
        _check_direction(runtime, to, source, kind)
        for end in (to, source):
            _check_extent(runtime, end, end.span(width, rows))
    if source.block:
        data, defined = source.rows_of(source.block.data, width, rows), source.block.defined
        written = None if defined is None else source.rows_of(defined, width, rows)
        if written is not None and not to.is_on_device:
            _check_written(runtime, source, written)
    else:
        whole = runtime.child.read(source.address, source.span(width, rows))
        data, written = source.rows_of(np.frombuffer(whole, np.uint8), width, rows), None
    _put(runtime, to, data, written)
    if is_async and to.block and source.is_on_device:
        works = runtime.unfinished.watch([to.block], runtime.subject, runtime.line)
        for work in works:
            to.rows_of(work.written, width, rows)[:] = 1
        runtime.unfinished.close(works)
    return None


def _put(runtime: Runtime, to: _End, data: Grid, written: Grid | None) -> None:
    (rows, width), block = data.shape, to.block
    if not block and to.pitch == width:
        runtime.child.write(to.address, np.ascontiguousarray(data).reshape(-1).data)
    elif not block:
        for index, row in enumerate(data):
            runtime.child.write(to.address + index * to.pitch, row.data)
    else:
        to.rows_of(block.data, width, rows)[:] = data
        if written is None and data.size == block.size:
            block.defined = None
        elif block.defined is not None:
            states = to.rows_of(block.defined, width, rows)
            states[:] = -1 if written is None else np.where((written != 0) | (states != 0), -1, 0)


@contextlib.contextmanager
def _excusing(*ends: _End) -> Iterator[None]:
    """That a failed copy leaves its memory unwritten is no second fault."""
    try:
        yield
    except Mistake:
        for block in (end.block for end in ends if end.block):
            block.defined = None
        raise


def _address_of(runtime: Runtime, symbol: int) -> int:
    if variable := runtime.module.variables.get(symbol):
        return runtime.block_of(variable).address
    why = (
        "is given something that is no __device__ or __constant__ variable. Name the variable "
        "itself, with no & and no quotes. For memory from cudaMalloc, use cudaMemcpy."
    )
    raise Mistake("no such symbol", why, Code.INVALID_SYMBOL)


def _check_pitch(pitch: int, width: int) -> None:
    if width > pitch:
        why = f"has rows of {width:,} bytes, but a pitch of only {pitch:,}. Both count bytes."
        raise Mistake("pitch too small", why, Code.INVALID_PITCH)


def _check_direction(runtime: Runtime, to: _End, source: _End, kind: int) -> None:
    if kind > _DEFAULT:
        raise Mistake("no such direction", "has no valid direction.", Code.INVALID_DIRECTION)
    for end, bit in ((to, _TO_DEVICE), (source, _FROM_DEVICE)):
        is_either = end.is_on_device is None or _is_managed_variable(runtime, end.address)
        if kind == _DEFAULT or is_either or end.is_on_device == bool(kind & bit):
            continue
        if not end.block:
            _check_extent(runtime, end, 1)  # it may be no pointer at all
        what = (
            f"{end.block.label}, on the device"
            if end.block
            else _host_pointer(runtime, end.address)
        )
        is_variable = runtime.module.shadowed_at(end.address)
        actual = _TO_DEVICE * bool(to.block) + _FROM_DEVICE * bool(source.block)
        advice = f"The destination comes first. As they stand, it is cudaMemcpy{_KINDS[actual]}."
        why = f"says cudaMemcpy{_KINDS[kind]}, but its {end.role} is {what}."
        why += "" if is_variable else f" {advice}"
        code = Code.INVALID_DIRECTION if "Symbol" in runtime.current.name else Code.INVALID_VALUE
        raise Mistake("copy in the wrong direction", why, code)


def _check_extent(runtime: Runtime, end: _End, size: int) -> None:
    verb, block = "writes" if end.role == "destination" else "reads", end.block
    if block and block.freed_on is not None:
        why = f"{verb} {block.label}, which was freed{words.on_line(block.freed_on)}."
        raise Mistake("use after free", why)
    if block and not 0 <= (offset := end.address - block.address) <= block.size - size:
        start = f", from byte {offset:,} on," if offset else ""
        made = f" as allocated on line {block.line}" if block.name and block.line else ""
        why = (
            f"{verb} {size:,} bytes{start} of {block.label}, which has only "
            f"{words.count(block.size, 'byte')}{made}. Sizes count bytes, and not elements."
        )
        raise Mistake("access past an allocation", why)
    if block:
        return
    reachable, in_heap = runtime.child.measure(end.address, size, verb == "writes")
    if not reachable:
        what = f"address {end.address:#x}" if end.address else "a null pointer"
        why = f"{verb} through {what}. Was its {end.role} ever given memory?"
        raise Mistake("bad pointer", why)
    if (room := min(reachable, in_heap, end.room)) < size:
        why = (
            f"{verb} {size:,} bytes of host memory, but its {end.role} has "
            f"{'at most' if room == reachable else 'only'} {words.count(room, 'byte')}. "
            "Sizes count bytes, and not elements."
        )
        why += " Is there an & too many?" if room == end.room == 8 else ""
        raise Mistake("access past an allocation", why)


def _check_written(runtime: Runtime, source: _End, written: Grid) -> None:
    """Only a result that is all gap is surely a fault."""
    block, line = source.block, runtime.line
    assert block
    if not (count := np.count_nonzero(written)):
        message = (
            f"{runtime.subject} copies {block.label} to the host, but nothing has written the "
            "bytes that it copies. Memory from cudaMalloc starts out as garbage. Is it the right "
            "pointer, and does a kernel store its results there?"
        )
        finding = Finding("host-error", "copy of unwritten device memory", message, (line,))
        # A search that finds nothing rightly leaves its output alone.
        is_fault = not block.was_launched_on
        runtime.invocation.on_finding(finding if is_fault else replace(finding, severity="warning"))
    elif count < written.size and line not in runtime.lines_noted:
        gaps = (written == 0).tobytes()
        if (first := gaps.find(b"\1" * (_LONGEST_PADDING + 1))) >= 0:
            runtime.lines_noted.add(line)
            runtime.invocation.on_note(
                f"{runtime.subject} copies {written.size - count:,} bytes of {block.label} that "
                f"nothing has written, with a gap at byte {first:,}. On a GPU they hold garbage."
            )


def _is_managed_variable(runtime: Runtime, address: int) -> bool:
    return runtime.module.shadowed_at(address) in runtime.module.managed


def _host_pointer(runtime: Runtime, address: int) -> str:
    if variable := runtime.module.shadowed_at(address):
        name = runtime.block_of(variable).name
        return f"the host's address for {name}, which suits only cudaMemcpyToSymbol and its kin"
    return "a host pointer"
