"""Gives the host's code a table from addresses to the user's lines.

It is added to clang's assembly, and so needs no debugger and no reader of debug information, which
differ on every system. The same pass points the program's calls of `malloc` at our own.
"""

import bisect
import codecs
import os
import re
import struct
from collections.abc import Callable, Iterable

_DIRECTIVE = re.compile(
    r'\s*\.(?:file\s+(\d+)\s+(?:"(?:\\.|[^"\\])*"\s+)?"((?:\\.|[^"\\])*)"|loc\s+(\d+)\s+(\d+)'
    r"|(cfi_endproc|seh_endproc)\b)"
)
_HEAP_CALLS = "malloc|calloc|realloc|free"
_ENTRY = struct.Struct("<QQ")


def added_to(assembly: str, triple: str, running_number: Callable[[str, int], int]) -> str:
    """`running_number` takes a file's name and a line, and gives 0 if it is not the user's."""
    is_apple = "apple" in triple
    local, prefix = ("L", "_") if is_apple else (".L", "")
    offsets: dict[str, int] = {}  # of the user's files, by the assembler's numbers
    kept, entries, current = [], [], 0
    for text in _with_our_heap(assembly, prefix).split("\n"):
        if not (directive := _DIRECTIVE.match(text)):
            kept.append(text)
            continue
        file, name, in_file, line, is_end = directive.groups()
        wanted = 0 if is_end else current  # a library's inlined code counts as the line before
        if file and (first := running_number(_unescaped(name), 1)):
            offsets[file] = first - 1
        elif in_file in offsets and int(line):
            wanted = offsets[in_file] + int(line)
        if wanted != current:
            label, current = f"{local}course_line{len(entries)}", wanted
            kept.append(f"{label}:")
            entries.append(f".quad {label}, {wanted}")
        kept += [text] if is_end else []
    name = f"{prefix}__course_lines"
    table = [".data", ".p2align 3", f".globl {name}", f"{name}:", f".quad {len(entries)}", *entries]
    return "\n".join([*kept, *table, ""])


class LineTable:
    """The table as the running program has it. `read` takes an address and a size."""

    def __init__(self, address: int, read: Callable[[int, int], bytes]) -> None:
        count = int.from_bytes(read(address, 8), "little")
        entries = _ENTRY.iter_unpack(read(address + 8, count * _ENTRY.size))
        # One function's end can be the next one's start.
        self._entries = sorted(entries, key=lambda entry: (entry[0], bool(entry[1])))
        self._addresses = [address for address, _ in self._entries]

    def innermost(self, return_addresses: Iterable[int]) -> int:
        """The line of the first that lies in the user's code, or 0."""
        for address in return_addresses:
            index = bisect.bisect_left(self._addresses, address)
            if index and (line := self._entries[index - 1][1]):
                return int(line)
        return 0


def _with_our_heap(assembly: str, prefix: str) -> str:
    if re.search(rf"(?m)^{prefix}({_HEAP_CALLS}):", assembly):  # it has its own
        return assembly
    use = (
        rf"(?m)^(\t(?:[a-z][\w.]*|\.quad|\.xword)\t(?:.*[\s:*])?{prefix})({_HEAP_CALLS})\b(?![.$])"
    )
    return re.sub(use, r"\1__course_\2", assembly)


def _unescaped(name: str) -> str:
    return os.fsdecode(codecs.decode(name, "unicode_escape").encode("latin-1"))
