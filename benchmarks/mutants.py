"""Breaks every CUDA solution in one place at a time, and reports the share that the grader catches.

    python benchmarks/mutants.py [ex03 …]

A mutant that passes must be listed in its solution's `harmless.txt`, as `description :: reason`.
Exits 1 if one is not, or if that file lists one that is caught or does not exist.
"""

import re
import sys
from collections import Counter
from pathlib import Path

import course
from autograder.source import code_only

SOLUTIONS = Path(__file__).parent.parent / "solutions"
MAX_STEPS = 50_000_000  # far above any solution's, and a hang is then found at once
LOOSER = {"<": "<=", ">": ">=", "<=": "<", ">=": ">"}
COMPARISON = re.compile(r"(?<= )[<>]=?(?= )")
PLAIN = """
template <class T, class V> __device__ T plainAdd(T* p, V v) { T old = *p; *p = old + v; return old; }
template <class T, class V> __device__ T plainSub(T* p, V v) { T old = *p; *p = old - v; return old; }
template <class T, class V> __device__ T plainOr(T* p, V v) { T old = *p; *p = old | v; return old; }
template <class T, class V> __device__ T plainExch(T* p, V v) { T old = *p; *p = v; return old; }
template <class T, class V> __device__ T plainMin(T* p, V v) { T old = *p; if (v < old) *p = v; return old; }
template <class T, class V> __device__ T plainMax(T* p, V v) { T old = *p; if (v > old) *p = v; return old; }
template <class T, class U, class V> __device__ T plainCAS(T* p, U u, V v) { T old = *p; if (old == u) *p = v; return old; }
"""  # noqa: E501


def closing(code, start):
    """The position of the bracket that closes the one at `start`."""
    depth = 0
    for position in range(start, len(code)):
        depth += {"(": 1, ")": -1}.get(code[position], 0)
        if not depth:
            return position
    raise ValueError("unbalanced brackets")


def guards(code):
    """The span of each condition that compares sizes, and the value that lets every thread by."""
    for match in re.finditer(r"\bif \(", code):
        end = closing(code, match.end() - 1)
        leaves = re.match(r"\)\s*\{?\s*(return|continue|break)\b", code[end:])
        yield match.end(), end, "false" if leaves else "true"
    for match in re.finditer(r"(?:[^=!<>]= |return )([^=;?]*[<>][^;?]*?) \?", code):
        if match[1].count("(") == match[1].count(")"):
            yield *match.span(1), "true"


def changes(code):
    """What it does, and the span to replace with what."""
    for match in re.finditer(r"\b(__syncthreads|__syncwarp|__threadfence\w*)\([^()]*\)", code):
        yield f"drop {match[1]}", *match.span(), "(void)0"
    for match in re.finditer(r"\batomic(Add|Sub|Or|Exch|Min|Max|CAS)\b", code):
        yield f"make {match[0]} plain", *match.span(), f"plain{match[1]}"
    for start, end, always in guards(code):
        comparisons = list(COMPARISON.finditer(code, start, end))
        if comparisons:
            yield "drop the guard", start, end, always
        for comparison in comparisons:
            # Only a change that lets more threads by is a loosening.
            if ("=" in comparison[0]) == (always == "false"):
                words = re.split(r"&&|\|\|", code[start : comparison.start()])[-1].strip()
                yield f"loosen `{words} {comparison[0]}`", *comparison.span(), LOOSER[comparison[0]]


def mutants(source):
    """Each is described by its line's text, so that a description survives edits elsewhere."""
    code, seen = code_only(source), Counter()
    for what, start, end, replacement in changes(code):
        line = " ".join(code.split("\n")[code.count("\n", 0, start)].split())
        seen[description := f"{what} in `{line}`"] += 1
        number = f" #{seen[description]}" * (seen[description] > 1)
        prelude = PLAIN if replacement.startswith("plain") else ""
        yield description + number, prelude + source[:start] + replacement + source[end:]


def harmless(folder):
    path = folder / "harmless.txt"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {line.partition(" :: ")[0] for line in lines if line.partition(" :: ")[2].strip()}


def main(wanted):
    tally = Counter()
    for path in sorted(SOLUTIONS.glob("*/solution.cu")):
        name, excused = path.parent.name, harmless(path.parent)
        if wanted and name.partition("_")[0] not in wanted:
            continue
        for description, mutant in mutants(path.read_text(encoding="utf-8")):
            report = course.grade(name, mutant, device="sim", max_steps=MAX_STEPS)
            if report.score is None or (
                report.findings[:1] and report.findings[0].kind == "compile-error"
            ):
                verdict = "BROKEN"
            else:
                verdict = "harmless" if description in excused else "SURVIVED"
                verdict = verdict if report.passed else "caught"
            excused -= {description} if report.passed else set()
            tally[verdict] += 1
            if verdict.isupper():
                print(f"{name} {verdict}: {description}", flush=True)
        for description in sorted(excused):
            tally["STALE"] += 1
            print(f"{name} STALE in harmless.txt: {description}", flush=True)
    total = tally.total() - tally["STALE"]
    print(
        f"{total} mutants: {tally['caught']} caught ({tally['caught'] / max(total, 1):.1%}), "
        f"{tally['harmless']} harmless, {tally['SURVIVED']} survived"
    )
    sys.exit(any(verdict.isupper() for verdict in +tally))


if __name__ == "__main__":
    main(sys.argv[1:])
