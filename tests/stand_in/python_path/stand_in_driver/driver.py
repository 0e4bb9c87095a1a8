"""The driver API's modules and launches. `out` is the address to which a result goes."""

import ctypes
import functools
import os
from pathlib import Path

from stand_in_driver import images, library
from stand_in_driver.context import context
from stand_in_driver.kernels import Module
from stand_in_driver.library import Failure

_MAJOR, _MINOR = 75, 76  # of CUdevice_attribute
_MAX_DYNAMIC_SHARED, _SHARED_CARVEOUT = 8, 9  # of CUfunction_attribute, like the next
_KERNEL_ATTRIBUTES = {
    0: "max_threads",
    1: "static_shared_bytes",
    _MAX_DYNAMIC_SHARED: "max_dynamic_shared_bytes",
}


def _driver_call(function):
    @functools.wraps(function)
    def error_code(*arguments):
        try:
            library.check(context.error)
            function(*arguments)
        except Failure as failure:
            return failure.code
        return 0

    return error_code


def _put(out, value, type=ctypes.c_uint64):
    if out:
        type.from_address(out).value = value


def _load(data):
    image = images.read(data)
    library.log("load", kind=image.kind, sm=image.sm)
    major, minor = (library.attribute(which, context.device) for which in (_MAJOR, _MINOR))
    images.check_loads(image, 10 * major + minor, library.driver_version())
    return context.add(Module(image.ptx))


@_driver_call
def cuCtxGetCurrent(out):
    _put(out, id(context))


@_driver_call
def cuCtxGetDevice(out):
    _put(out, context.device, ctypes.c_int)


@_driver_call
def cuCtxSynchronize():
    context.synchronize()


@_driver_call
def cuModuleLoad(out, path):
    try:
        data = Path(os.fsdecode(path)).read_bytes()
    except OSError:
        raise Failure(library.FILE_NOT_FOUND) from None
    _put(out, _load(data))


@_driver_call
def cuModuleLoadData(out, image_at):
    _put(out, _load(images.bytes_at(image_at)))


@_driver_call
def cuModuleUnload(module):
    context.find(module).unload()
    context.remove(module)


@_driver_call
def cuModuleGetFunction(out, module, name):
    kernels = context.find(module).kernels
    if name not in kernels:
        raise Failure(library.NOT_FOUND)
    _put(out, kernels[name])


@_driver_call
def cuModuleGetGlobal_v2(out, size_out, module, name):
    regions = context.find(module).symbols.regions
    if name not in regions:
        raise Failure(library.NOT_FOUND)
    _put(out, regions[name].start)
    _put(size_out, regions[name].size)


@_driver_call
def cuFuncGetAttribute(out, which, kernel):
    if which not in _KERNEL_ATTRIBUTES:
        raise Failure(library.NOT_SUPPORTED)
    _put(out, getattr(context.find(kernel), _KERNEL_ATTRIBUTES[which]), ctypes.c_int)


@_driver_call
def cuFuncSetAttribute(kernel, which, value):
    if which == _MAX_DYNAMIC_SHARED:
        context.find(kernel).opt_in(value)
    elif which != _SHARED_CARVEOUT:  # that is only a hint
        raise Failure(library.INVALID_VALUE)


@_driver_call
def cuLaunchKernel(kernel, grid, block, shared_bytes, parameters_at):
    context.find(kernel).launch(grid, block, shared_bytes, parameters_at)
