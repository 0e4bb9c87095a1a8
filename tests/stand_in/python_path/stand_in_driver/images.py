"""Reads cubins and PTX, and refuses those that a driver refuses."""

import ctypes
import re
import struct
import sys
from dataclasses import dataclass

from stand_in_driver import library
from stand_in_driver.library import Failure

_ELF = b"\x7fELF"
_ELF_HEADER_BYTES = 64
_FIRST_ABI_WITH_NOTES = 8  # it also moves the SM to the second byte of the flags
# Other drivers read up to PTX (major - 4).minor.
_NEWEST_PTX = {(12, 6): (8, 5), (12, 7): (8, 6), (12, 8): (8, 7), (12, 9): (8, 8)}


@dataclass(frozen=True)
class Image:
    kind: str  # cubin or ptx
    sm: int
    version: tuple[int, int]  # of CUDA for a cubin, of the language for PTX
    ptx: str


def bytes_at(address):
    """The driver is given no length: text ends at a NUL, and an ELF file with its last table."""
    text = ctypes.string_at(address)
    if not text.startswith(_ELF):
        return text
    header = ctypes.string_at(address, _ELF_HEADER_BYTES)
    sections_at, size, count = struct.unpack_from("<Q10xHH", header, 40)
    return ctypes.string_at(address, sections_at + size * count)


def read(data):
    return _read_cubin(data) if data.startswith(_ELF) else _read_ptx(data.decode(errors="replace"))


def check_loads(image, sm, driver):
    if image.kind == "ptx":
        if image.version > _NEWEST_PTX.get(driver, (driver[0] - 4, driver[1])):
            raise Failure(library.UNSUPPORTED_PTX_VERSION)
        if image.sm > sm:
            raise Failure(library.INVALID_PTX)
        return
    if image.version[0] > driver[0]:
        raise Failure(library.INVALID_IMAGE)
    if image.sm // 10 != sm // 10 or image.sm > sm:
        raise Failure(library.NO_BINARY_FOR_GPU)
    if not image.ptx:
        print("The stand-in driver runs only cubins compiled with -lineinfo.", file=sys.stderr)
        raise Failure(library.NOT_SUPPORTED)


def _read_ptx(text):
    header = re.search(r"\.version (\d+)\.(\d+)\s+\.target sm_(\d+)", text)
    if not header:
        raise Failure(library.INVALID_IMAGE)
    major, minor, sm = map(int, header.groups())
    return Image("ptx", sm, (major, minor), text.rstrip("\0"))


def _read_cubin(data):
    sections = _sections(data)
    abi, version, flags = struct.unpack_from("<8xB11xI24xI", data)
    if abi < _FIRST_ABI_WITH_NOTES:
        sm, release = flags & 0xFF, divmod(version, 10)
    else:
        numbers = re.search(rb"release (\d+)\.(\d+)", sections[b".note.nv.tkinfo"]).groups()
        sm, release = flags >> 8 & 0xFF, tuple(map(int, numbers))
    lines = next((v for name, v in sections.items() if name.startswith(b".nv_debug_ptx_txt")), b"")
    return Image("cubin", sm, release, lines.replace(b"\0", b"\n").decode())


def _sections(data):
    start, size, count, names_index = struct.unpack_from("<Q10xHHH", data, 40)
    headers = [struct.unpack_from("<I20xQQ", data, start + size * i) for i in range(count)]
    names = data[headers[names_index][1] :]
    return {
        names[name_at : names.index(0, name_at)]: data[at : at + length]
        for name_at, at, length in headers
    }
