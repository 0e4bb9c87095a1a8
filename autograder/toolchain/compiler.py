"""The compiler's child process: what we ask of NVRTC, and how we present the source to it."""

import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autograder.findings import CourseError, KernelError
from autograder.source import code_only
from autograder.toolchain import diagnostics, nvrtc, probes
from autograder.toolchain.diagnostics import FILE_NAME

_SIMULATED_SM = "75"  # everywhere, so that marks do not depend on the machine
_PRELUDE = Path(__file__).parent / "include" / "prelude.h"
# Including one of these does nothing: NVRTC and the prelude have what device code can use of them.
_C_HEADERS = "assert ctype errno float inttypes limits math stdarg stdbool stddef stdint stdio \
stdlib string time"
_OTHER_HEADERS = "algorithm array chrono fstream functional iomanip iostream limits map memory \
numeric random sstream stdexcept string utility vector sys/time.h unistd.h cuda.h cuda_runtime.h \
cuda_runtime_api.h device_functions.h device_launch_parameters.h"
_ARCH = re.compile(r"(?:-arch|--gpu-architecture)[= ]+(?:sm|compute)_(\d+[a-z]?)")
_OWN_TYPE = re.compile(r"\btypedef\s[\w\s:]{1,80}\s(\w+)\s*;|\busing\s+(\w+)\s*=")
_OURS_TO_CHOOSE = {"-G", "--device-debug", "-lineinfo", "--generate-line-info", "-default-device"}
_OURS_TO_CHOOSE |= {"--device-as-default-execution-space", "-w", "--disable-warnings"}


def handle(source: str, options: list[str], name_expressions: list[str]) -> dict[str, Any]:
    compiler = _choose_compiler()
    sm, options = _split_options(options)
    headers = _headers(source)

    def attempt(text: str, *flags: str) -> nvrtc.Compiled:
        flags = (*flags, "-default-device", "--pre-include=course_prelude.h", *options)
        return compiler.compile(text + "\n", FILE_NAME, headers, flags, name_expressions)

    def checked(*flags: str) -> nvrtc.Compiled:
        compiled = attempt(source, *flags)
        if compiled.ptx is None:
            raise KernelError(*diagnostics.compile_errors(compiled.log, source))
        return compiled

    optimised = checked(f"-arch=compute_{sm}", "-lineinfo")
    debug = attempt(probes.with_probes(source), f"-arch=compute_{sm}", "-G")
    if debug.ptx is None:  # a declaration that fooled the probes
        debug = checked(f"-arch=compute_{sm}", "-G")
    if re.search(r"\b(__)?asm(__)?\b", code_only(source)):
        # Only the assembler can tell a student's invalid PTX from PTX that we cannot run.
        assembled = attempt(source, f"-arch=sm_{sm}", "-lineinfo")
        if assembled.ptx is None:
            raise KernelError(*diagnostics.assembler_errors(assembled.log, optimised.ptx or ""))
    return {
        "compiler": compiler.name,
        "debug_ptx": debug.ptx,
        "optimised_ptx": optimised.ptx,
        "warnings": [asdict(d) for d in diagnostics.parse(optimised.log) if not d.is_error],
        "lowered_names": debug.lowered_names,
    }


def _choose_compiler() -> nvrtc.Nvrtc:
    wanted = os.environ.get("COURSE_COMPILER") or "nvrtc"
    if wanted != "nvrtc":
        raise CourseError(f"COURSE_COMPILER is {wanted!r}, but the only compiler is 'nvrtc'.")
    return nvrtc.load()


def _split_options(options: list[str]) -> tuple[str, list[str]]:
    """The SM that the options ask for, and those options that we pass on."""
    sm, kept = _SIMULATED_SM, []
    for option in options:
        if match := _ARCH.fullmatch(option):
            # Code for an older SM runs on ours, and newer compilers have dropped those SMs.
            sm = max(sm, match[1], key=lambda name: int(re.sub(r"\D", "", name)))
        elif option not in _OURS_TO_CHOOSE:
            kept.append(option)
    return sm, kept


def _headers(source: str) -> dict[str, str]:
    names = [form.format(name) for name in _C_HEADERS.split() for form in ("{}.h", "c{}")]
    empty = dict.fromkeys([*names, *_OTHER_HEADERS.split()], "")
    prelude = _PRELUDE.read_text(encoding="utf-8")
    for by_typedef, by_using in _OWN_TYPE.findall(code_only(source)):
        name = by_typedef or by_using
        prelude = re.sub(rf"(?m)^(typedef .* {name};|using {name} = .*)", "", prelude)
    return {**empty, "course_prelude.h": prelude}
