"""Faults that the compiler folds away even in a debug build, so that no trace can show them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from autograder.findings import Finding
from autograder.ptx.declarations import Declaration
from autograder.source import code_only
from autograder.toolchain.diagnostics import Diagnostic

_USED_BEFORE_SET = 549


def folded_faults(
    source: str,
    warnings: Iterable[Diagnostic],
    in_memory: Sequence[Declaration],
    has_run: Callable[[int], bool],
) -> Iterator[Finding]:
    """`in_memory` are the kernel's local arrays and structs. `has_run` takes a line."""
    followed = {declaration.name for declaration in in_memory}
    for warning in warnings:
        name = re.search(r'"(.*?)"', warning.text)
        is_folded = warning.number == _USED_BEFORE_SET and name and name[1] not in followed
        if is_folded and name and has_run(warning.line):
            message = (
                f"`{name[1]}` is used on line {warning.line} before it has a value. On a GPU it is "
                "whatever was left in the register. Give it a first value where you declare it."
            )
            yield Finding("uninitialized-read", "use of an unset value", message, (warning.line,))
    yield from _constant_overruns(code_only(source).split("\n"), in_memory, has_run)


def _constant_overruns(
    lines: list[str], in_memory: Sequence[Declaration], has_run: Callable[[int], bool]
) -> Iterator[Finding]:
    """`a[4]` of `int a[4]` compiles to a plain access to whichever variable comes next."""
    for array in in_memory:
        if len(array.type.shape) != 1 or not 0 < array.line <= len(lines):
            continue
        [length], name = array.type.shape, re.escape(array.name)
        subscript = re.compile(rf"(\w+\s+|[&.>]\s*|sizeof\s*\(\s*)?\b{name}\s*\[\s*(-?\w+)\s*\]")
        declared = subscript.search(lines[array.line - 1])
        if not declared:
            continue
        depth = _depth(lines[array.line - 1][declared.end() :])
        for number, text in enumerate(lines[array.line :], array.line + 1):
            if depth < 0:
                break  # its scope has ended
            depth += _depth(text)
            for before, index in subscript.findall(text):
                if before.strip() not in ("", "return", "else", ">"):
                    depth = -1 if before[-1].isspace() and before[0].isalpha() else depth
                    continue  # not an access; or it declares another array of that name
                is_number = re.fullmatch(r"-?(0|[1-9]\d*)", index)
                is_outside = not 0 <= int(index) < length if is_number else index == declared[2]
                # Behind a condition on its own line, it may never have run.
                is_certain = not re.search(r"\?|&&|\|\||->|\b(if|for|while|else)\b", text)
                if is_outside and is_certain and depth >= 0 and has_run(number):
                    message = (
                        f"Line {number} uses {array.name}[{index}], but {array.name} has only the "
                        f"elements 0 to {length - 1}."
                    )
                    yield Finding(
                        "out-of-bounds", "out of bounds in local memory", message, (number,)
                    )


def _depth(text: str) -> int:
    return text.count("{") - text.count("}")
