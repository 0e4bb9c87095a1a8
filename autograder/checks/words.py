"""Addresses and accesses in the words of the user's source."""

import math

from autograder import trace
from autograder.trace import Region, Site


def verb(site: Site) -> str:
    if site.event == trace.UPDATE:
        return "atomically updates"
    plain = "reads" if site.event == trace.LOAD else "writes"
    return f"atomically {plain}" if site.flags & trace.ATOMIC else plain


def element(region: Region, address: int) -> str:
    """Such as `tile[3][4]` or `total`; a byte's offset where the type is not known."""
    offset, type = address - region.start, region.type
    if type.kind != "array" and 0 <= offset < type.size:
        return region.name
    if not type.innermost.size:
        return f"byte {offset} of {region.name}"
    index, subscripts = offset // type.innermost.size, ""
    for length in reversed(type.shape[1:]):
        index, within = divmod(index, length or 1)
        subscripts = f"[{within}]{subscripts}"
    return f"{region.name}[{index}]{subscripts}"


def extent(region: Region) -> str:
    """Such as "has 256 elements"."""
    width, shape = region.type.innermost.size, region.type.shape
    if region.is_dynamic or not width or region.size % width:
        return f"has {count(region.size, 'byte')}"
    if len(shape) > 1 and math.prod(shape) * width == region.size:
        return f"has {' × '.join(map(str, shape))} elements"
    return f"has {count(region.size // width, 'element')}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def on_line(line: int) -> str:
    return f" on line {line}" if line else ""


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]
