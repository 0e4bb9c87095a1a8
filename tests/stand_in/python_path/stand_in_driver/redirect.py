"""CuPy has the CUDA runtime linked in, so its wrappers of that runtime are what we replace."""

import ctypes

from stand_in_driver import runtime
from stand_in_driver.library import libcuda


def redirect(wrappers):
    """Cython modules find a wrapper through its capsule, and Python code through its name."""
    for name, capsule in wrappers.__pyx_capi__.items():
        if forwarder := getattr(libcuda, f"runtime_{name}", None):
            ctypes.pythonapi.PyCapsule_SetPointer(ctypes.py_object(capsule), forwarder)
            setattr(wrappers, name, getattr(runtime, name))
