"""NVIDIA's run-time compiler, loaded from its wheel. It needs no driver and no toolkit."""

import ctypes
import functools
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.findings import CourseError

# Folders under site-packages/nvidia: the library's, and the headers' of the same CUDA version.
_WHEELS = (
    ("cuda_nvrtc", ("cuda_runtime/include", "cuda_cccl/include")),
    ("cu13", ("cu13/include", "cu13/include/cccl")),
)
_LIBRARIES = ("lib/libnvrtc.so.1[23]", "bin/**/nvrtc64_1[23]0_0.dll")
_BUILTINS = ("libnvrtc-builtins.so.*", "nvrtc-builtins64_*.dll")
_INVALID_OPTION = 5


@dataclass(frozen=True)
class Compiled:
    ptx: str | None  # None if compiling failed
    log: str
    lowered_names: dict[str, str]


class Nvrtc:
    def __init__(self, library: Path, include_folders: Sequence[Path]) -> None:
        try:
            # NVRTC opens its built-ins by bare name, which finds them only if they are loaded.
            self._builtins = [
                ctypes.CDLL(str(path)) for name in _BUILTINS for path in library.parent.glob(name)
            ]
            self._api = ctypes.CDLL(str(library))
        except OSError as error:
            raise CourseError(
                f"NVIDIA's compiler does not load: {error}. "
                "Reinstall it with: pip install --force-reinstall nvidia-cuda-nvrtc-cu12"
            ) from None
        self._includes = [f"-I{folder}" for folder in include_folders]
        major, minor = ctypes.c_int(), ctypes.c_int()
        self._api.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
        self.name = f"NVRTC {major.value}.{minor.value}"

    def compile(
        self,
        source: str,
        file_name: str,
        headers: Mapping[str, str],
        options: Sequence[str],
        name_expressions: Sequence[str],
    ) -> Compiled:
        api, program = self._api, ctypes.c_void_p()
        api.nvrtcCreateProgram(
            ctypes.byref(program),
            source.encode(),
            file_name.encode(),
            len(headers),
            _strings(list(headers.values())),
            _strings(list(headers)),
        )
        try:
            for expression in name_expressions:
                api.nvrtcAddNameExpression(program, expression.encode())
            options = [*options, *self._includes]
            status = api.nvrtcCompileProgram(program, len(options), _strings(options))
            log = self._text(program, "ProgramLog")
            if status == _INVALID_OPTION:
                raise CourseError(f"{self.name} refuses an option: {log.strip()}")
            if status:
                return Compiled(None, log, {})
            names = {name: self._lowered(program, name) for name in name_expressions}
            return Compiled(self._text(program, "PTX"), log, names)
        finally:
            api.nvrtcDestroyProgram(ctypes.byref(program))

    def _text(self, program: ctypes.c_void_p, what: str) -> str:
        size = ctypes.c_size_t()
        getattr(self._api, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value + 1)
        getattr(self._api, f"nvrtcGet{what}")(program, buffer)
        return buffer.value.decode(errors="replace")

    def _lowered(self, program: ctypes.c_void_p, expression: str) -> str:
        name = ctypes.c_char_p()
        self._api.nvrtcGetLoweredName(program, expression.encode(), ctypes.byref(name))
        return (name.value or b"").decode()


@functools.cache
def load() -> Nvrtc:
    roots = [Path(entry) / "nvidia" for entry in sys.path if entry]
    for folder, includes in _WHEELS:
        for library in (p for r in roots for name in _LIBRARIES for p in (r / folder).glob(name)):
            folders = [root / include for include in includes for root in roots]
            return Nvrtc(library, [folder for folder in folders if folder.is_dir()])
    if sys.platform == "darwin":
        raise CourseError(
            "NVIDIA ships no CUDA compiler for macOS, so CUDA C cannot be compiled on this "
            "machine. Use Colab, or Linux in a virtual machine or container."
        )
    raise CourseError(
        "NVIDIA's compiler is not installed. Install it with: "
        "pip install nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 nvidia-cuda-cccl-cu12"
    )


def _strings(texts: Sequence[str]) -> Any:
    return (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))
