"""What takes the place of `cupy.cuda.runtime`'s functions, under the same names."""

import ctypes
import functools
from dataclasses import dataclass

import numpy as np
from cupy_backends.cuda.api.runtime import CUDARuntimeError, PointerAttributes

from stand_in_driver import library
from stand_in_driver.context import context
from stand_in_driver.library import Failure, ask, check, libcuda

_OLDEST_DRIVER = (12, 0)  # that CuPy for CUDA 12 accepts
_UNREGISTERED, _HOST, _DEVICE = range(3)  # cudaMemoryType
_PROPERTIES = {  # the attribute behind each
    "major": 75,
    "minor": 76,
    "multiProcessorCount": 16,
    "clockRate": 13,
    "memoryClockRate": 36,
    "memoryBusWidth": 37,
    "l2CacheSize": 38,
    "sharedMemPerBlock": 8,
    "sharedMemPerBlockOptin": 97,
    "maxThreadsPerBlock": 1,
    "warpSize": 10,
}


@dataclass
class _Event:
    position: int = 0  # in the queue, of its latest record
    milliseconds: float | None = None


def _query(function):
    """Needs a working driver but no context, so a sticky error does not touch it."""

    @functools.wraps(function)
    def raising_as_cupy(*arguments, **keywords):
        try:
            if library.driver_version() < _OLDEST_DRIVER:
                raise Failure(library.INSUFFICIENT_DRIVER)
            check(libcuda.cuInit(0))
            return function(*arguments, **keywords)
        except Failure as failure:
            raise CUDARuntimeError(failure.code) from None

    return raising_as_cupy


def _in_context(function):
    @_query
    @functools.wraps(function)
    def unless_broken(*arguments, **keywords):
        check(context.error)
        return function(*arguments, **keywords)

    return unless_broken


def _total_bytes(device):
    return ask(libcuda.cuDeviceTotalMem_v2, device, type=ctypes.c_size_t)


def _host_bytes(address, size):
    return np.frombuffer((ctypes.c_char * size).from_address(address), np.uint8)


# Devices


@_query
def _ensure_context():
    pass


def driverGetVersion():
    return ask(libcuda.cuDriverGetVersion)


@_query
def getDeviceCount():
    return ask(libcuda.cuDeviceGetCount)


@_query
def getDevice():
    return context.device


@_query
def setDevice(device):
    context.device = ask(libcuda.cuDeviceGet, device)


deviceGetAttribute = _query(library.attribute)


@_query
def getDeviceProperties(device):
    name = ctypes.create_string_buffer(256)
    check(libcuda.cuDeviceGetName(name, len(name), device))
    numbers = {key: library.attribute(which, device) for key, which in _PROPERTIES.items()}
    return {"name": name.value, "totalGlobalMem": _total_bytes(device), **numbers}


@_in_context
def deviceSynchronize():
    context.synchronize()


# Memory


@_in_context
def memGetInfo():
    total = _total_bytes(context.device)
    return total - context.memory.bytes_used(), total


@_in_context
def malloc(size):
    if size > memGetInfo()[0]:
        raise Failure(library.OUT_OF_MEMORY)
    return context.memory.allocate(size)


@_in_context
def hostAlloc(size, flags):
    return context.memory.allocate_pinned(size)


@_in_context
def free(address):
    context.enqueue(functools.partial(context.memory.free, address))
    context.synchronize()


freeHost = free


@_in_context
def pointerGetAttributes(address):
    if context.memory.is_on_device(address):
        return PointerAttributes(context.device, address, 0, _DEVICE)
    if context.memory.for_device(address) != address:
        return PointerAttributes(context.device, address, address, _HOST)
    return PointerAttributes(-2, 0, address, _UNREGISTERED)


@_in_context
def memcpy(to, source, size, kind, stream=0):
    """The host waits unless both ends are on the device."""
    is_on_device = context.memory.is_on_device
    ends = [
        (context.memory.view if is_on_device(a) else _host_bytes)(a, size) for a in (to, source)
    ]
    context.enqueue(functools.partial(np.copyto, *ends))
    if not (is_on_device(to) and is_on_device(source)):
        context.synchronize()


@_in_context
def memset(address, value, size, stream=0):
    library.log("memset", bytes=size)
    context.enqueue(functools.partial(context.memory.view(address, size).fill, value & 0xFF))


memcpyAsync, memsetAsync = memcpy, memset


# Streams, which all feed the one queue


@_in_context
def streamCreate(flags=0, priority=0):
    return context.add("a stream")


streamCreateWithFlags = streamCreateWithPriority = streamCreate


@_in_context
def streamDestroy(stream):
    context.remove(stream)


@_in_context
def streamSynchronize(stream):
    context.synchronize()


@_query
def streamQuery(stream):
    return _progress(context.queued)


@_in_context
def streamWaitEvent(stream, event, flags=0):
    context.find(event)


def streamIsCapturing(stream):
    return False


def _progress(position):
    try:
        return 0 if context.advance(position) else library.NOT_READY
    except Failure as failure:
        return failure.code


# Events


@_in_context
def eventCreate(flags=0):
    return context.add(_Event())


eventCreateWithFlags = eventCreate


@_in_context
def eventDestroy(event):
    context.remove(event)


@_in_context
def eventRecord(event, stream):
    library.log("record")
    found = context.find(event)
    context.enqueue(lambda: setattr(found, "milliseconds", context.milliseconds))
    found.position = context.queued


@_in_context
def eventSynchronize(event):
    context.synchronize(context.find(event).position)


@_query
def eventQuery(event):
    return _progress(context.find(event).position)


@_in_context
def eventElapsedTime(start, end):
    """Fails unless the host has waited for both, as it may on a GPU."""
    start, end = context.find(start), context.find(end)
    if not (start.position and end.position):
        raise Failure(library.INVALID_HANDLE)
    if max(start.position, end.position) > context.done:
        raise Failure(library.NOT_READY)
    return end.milliseconds - start.milliseconds
