"""What we ask of clang to make a `Build`, and how we present the source to it."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from autograder.findings import KernelError
from autograder.toolchain import Build, clang, clang_log, probes
from autograder.toolchain.diagnostics import FILE_NAME

SIMULATED_SM = "75"  # everywhere, so that marks do not depend on the machine

_DEVICE_FLAGS = (
    *("--cuda-device-only", "--cuda-feature=+ptx87", "-std=c++17", "-S", "-o", "-"),
    "-fdebug-compilation-dir=.",
    "-fmath-errno",  # or else a host header's __builtin_sinf crashes the back end
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-vla-cxx-extension"),  # nvcc only warns
)
_DEBUG = ("-O0", "-g")  # only then is the code faithful to the source
_OPTIMISED = ("-O3", "-gline-directives-only", "-Wuninitialized")
_NAME = "__course_name_"
_NAMED = re.compile(rf"(?m)^.*\s{_NAME}(\d+) = (?:generic\()?([\w$]+).*\n")


def build(
    source: str,
    flags: Sequence[str] = (),
    name_expressions: Sequence[str] = (),
    sm: str = SIMULATED_SM,
    before: str = "",
) -> Build:
    """The device side of cleaned source, which may be a whole program. Runs in this process.

    `flags` are clang's, and say where the C and C++ headers are and which host is meant.
    `before` is compiled ahead of the source, and takes none of its line numbers.
    Raises `KernelError` with what clang objects to, and `CourseError` if clang is at fault.
    """
    compiler = clang.require()
    common = [*clang.CUDA_FLAGS, *_DEVICE_FLAGS, f"--cuda-gpu-arch=sm_{sm}", *flags]
    names = "".join(
        f'extern "C" {{ __device__ auto* {_NAME}{number} = {expression}; }}\n'
        for number, expression in enumerate(name_expressions)
    )

    def attempt(text: str, level: Sequence[str]) -> clang.Ran:
        text = f'{before}#line 1 "{FILE_NAME}"\n{text}\n\n#line 1 "name expression"\n{names}'
        return compiler.run([*common, *level, "-"], text)

    with ThreadPoolExecutor() as pool:
        name = pool.submit(lambda: compiler.name)
        probed = pool.submit(attempt, probes.with_probes(source), _DEBUG)
        optimised, debug = attempt(source, _OPTIMISED), probed.result()
    if debug.status and not optimised.status:  # a declaration that fooled the probes
        debug = attempt(source, _DEBUG)
    for ran in (optimised, debug):
        if ran.status:
            raise KernelError(*clang_log.failures(ran, source))
    return Build(
        source,
        name.result(),
        _NAMED.sub("", debug.output),
        _NAMED.sub("", optimised.output),
        tuple(clang_log.warnings(optimised.log)),
        {name_expressions[int(number)]: symbol for number, symbol in _NAMED.findall(debug.output)},
    )
