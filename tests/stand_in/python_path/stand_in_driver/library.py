"""The C side, the error codes, and the log."""

import ctypes
import json
import os
from pathlib import Path

libcuda = ctypes.CDLL("libcuda.so.1")

INVALID_VALUE, OUT_OF_MEMORY, INSUFFICIENT_DRIVER = 1, 2, 35
INVALID_IMAGE, NO_BINARY_FOR_GPU, INVALID_PTX, UNSUPPORTED_PTX_VERSION = 200, 209, 218, 222
FILE_NOT_FOUND, INVALID_HANDLE, NOT_FOUND, NOT_READY = 301, 400, 500, 600
ILLEGAL_ADDRESS, ASSERT, MISALIGNED_ADDRESS, LAUNCH_FAILED = 700, 710, 716, 719
NOT_SUPPORTED, UNKNOWN = 801, 999


class Failure(Exception):
    def __init__(self, code):
        self.code = code


def check(code):
    if code:
        raise Failure(code)


def ask(function, *arguments, type=ctypes.c_int):
    """The answer that a function of devices.c gives through its first parameter."""
    answer = type()
    check(function(ctypes.byref(answer), *arguments))
    return answer.value


def attribute(which, device):
    return ask(libcuda.cuDeviceGetAttribute, which, device)


def driver_version():
    version = ask(libcuda.cuDriverGetVersion)
    return version // 1000, version % 1000 // 10


def log(call, **details):
    if path := os.environ.get("STAND_IN_LOG"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(json.dumps({"call": call, **details}) + "\n")
