"""Reports as people read them. Users' text goes in as `Text`, never as markup."""

import contextlib
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from autograder.findings import Finding, errors_among
from autograder.report import BudgetResult, Report, Timing
from autograder.text import printable

if TYPE_CHECKING:
    from autograder.exercise import Exercise
    from course import _workspace

_WIDTH = 88  # wider prose is hard to read
_CODE_THEME = "ansi_dark"  # the terminal's own colours, on its own background
_MOST_FINDINGS = 6
_MOST_EXCERPT_LINES = 12
_LONGEST_EXCERPT_LINE = 240
_MOST_OUTPUT_LINES = 20
_MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}
_FRAME = '<pre style="font-family: monospace; line-height: 1.3; overflow-x: auto">{code}</pre>'


def show(view: RenderableType, on_fresh_screen: bool = False) -> None:
    console = Console()
    if not console.is_terminal:
        return print(as_text(view), flush=True)
    if on_fresh_screen:
        console.clear()
    console.print(view, width=min(console.width, _WIDTH))


def show_code(path: Path, to_stderr: bool = False) -> None:
    """One of our own files: in colour on a terminal, and otherwise as it is."""
    from rich.syntax import Syntax

    console, code = Console(stderr=to_stderr), path.read_text(encoding="utf-8")
    if console.is_terminal:
        language = Syntax.guess_lexer(str(path))
        console.print(Syntax(code.rstrip(), language, theme=_CODE_THEME, word_wrap=True))
    else:
        console.file.write(code)


def markdown(text: str) -> RenderableType:
    from rich.markdown import Markdown

    return Markdown(text, code_theme=_CODE_THEME)


def as_text(view: RenderableType) -> str:
    return "\n".join(line.rstrip() for line in _recorded(view).export_text().splitlines())


def as_html(view: RenderableType) -> str:
    return _recorded(view).export_html(code_format=_FRAME, inline_styles=True)


@contextlib.contextmanager
def progress(what: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on stderr, if that is a terminal. It yields a function of (done, out of)."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda done, total: None
        return
    from rich.progress import BarColumn, Progress, SpinnerColumn

    with Progress(SpinnerColumn(), what, BarColumn(), console=console, transient=True) as bar:
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total + 1)


def report(result: Report) -> RenderableType:
    name = f"{result.exercise} {result.kernel}"
    parts = [*_findings(name, result.findings, result.source), *_output(result.stdout)]
    if result.cases:
        marks = [Text.assemble(_mark(case.passed), " ", case.name) for case in result.cases]
        parts.append(_labelled("Cases", marks))
    if result.budgets and {f.kind for f in errors_among(result.findings)} <= {"over-budget"}:
        parts.append(_labelled("Budgets", [*map(_budget, result.budgets)]))
    if result.timing:
        parts.append(_labelled("Time", _timing(result.timing)))
    if result.score is None:
        verdict = Text(f"? {name}: could not be checked, so there is no score", "bold yellow")
    else:
        mark, colour = _MARKS[result.passed]
        outcome = "passed" if result.passed else "not passed"
        verdict = Text(f"{mark} {name}: {outcome}, score {result.score:.0%}", f"bold {colour}")
    parts.append(verdict)
    if result.cases:
        ran = "Checked on the simulator, then run at full size on the GPU."
        ran = ran if result.device == "gpu" else "Simulated on the CPU, so not timed."
        footer = f"{ran} {result.device_reason} {result.compiler}, seed {result.seed}."
        parts.append(_indented(Text(printable(footer), "dim")))
    return Group(*parts)


def launch(name: str, findings: Sequence[Finding], source: str) -> RenderableType:
    if findings:
        return Group(*_findings(name, findings, source))
    return Text.assemble(_mark(True), f" {printable(name)}: no findings")


def exercises(rows: Sequence[tuple["Exercise", "_workspace.Progress | None"]]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for exercise, progress in rows:
        done = Text.assemble(_mark(progress.passed), f" {progress.score:.0%}") if progress else ""
        table.add_row(
            Text(exercise.id, "bold"), Text(exercise.title), Text(exercise.chapter, "dim"), done
        )
    passed = sum(bool(progress and progress.passed) for _, progress in rows)
    return Group(table, Text(f"\n{passed} of {len(rows)} passed"))


def _recorded(view: RenderableType) -> Console:
    console = Console(file=io.StringIO(), width=_WIDTH, record=True, force_jupyter=False)
    console.print(view)
    return console


def _mark(passed: bool | None) -> Text:
    return Text(*_MARKS[passed])


def _budget(budget: BudgetResult) -> Text:
    if budget.used is None:
        return Text.assemble(_mark(None), f" {budget.counter}: cannot be counted on this track")
    used = f" {budget.counter}: {budget.used:,} of {budget.at_most:,}"
    return Text.assemble(_mark(budget.used <= budget.at_most), used)


def _timing(timing: Timing) -> list[Text]:
    spread = (
        f"spread {timing.spread:.1%} over {timing.samples} runs"
        if timing.samples > 1
        else "one run"
    )
    rate, peak, unit = timing.gb_per_s, timing.peak_gb_per_s, "GB/s"
    if timing.gflop_per_s and timing.gflop_per_s * peak > rate * timing.peak_gflop_per_s:
        rate, peak, unit = timing.gflop_per_s, timing.peak_gflop_per_s, "GFLOP/s"  # the nearer roof
    share = f", {rate / peak:.0%} of the card's peak" if peak else ""
    return [
        Text(printable(f"{timing.median_ms:.3g} ms on {timing.gpu} ({spread})")),
        Text(f"{rate:,.0f} {unit}{share}"),
        Text(
            f"{timing.ratio:.2f}× the time of our solution, which takes {timing.solution_ms:.3g} ms"
        ),
    ]


def _labelled(label: str, items: list[Text]) -> RenderableType:
    table = Table.grid()
    table.add_column(width=11, style="dim")
    is_short = sum(len(item) + 3 for item in items) <= _WIDTH - 11
    table.add_row(f"  {label}", Text("   " if is_short else "\n").join(items))
    return table


def _findings(name: str, findings: Sequence[Finding], source: str) -> Iterator[RenderableType]:
    """One missing barrier makes several pairs of lines race: those after the first get a line."""
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(findings):
        key = (finding.title, finding.severity) if finding.kind.endswith("-race") else index
        groups.setdefault(key, []).append(finding)
    for finding, *echoes in list(groups.values())[:_MOST_FINDINGS]:
        is_fault = finding.severity == "error" and finding.kind != "unsupported"
        mark, colour = ("✗", "red") if is_fault else ("!", "yellow")
        heading = Table.grid(expand=True, padding=(0, 2))
        heading.add_column(style=f"bold {colour}")
        heading.add_column(justify="right", style="dim")
        heading.add_row(
            Text(printable(f"{mark} {name}: {finding.title}")), Text(finding.case or "")
        )
        yield heading
        yield _excerpt(source, finding.lines, colour)
        yield _indented(Text(printable(finding.message)))
        if echoes:
            pairs = "; ".join(" and ".join(map(str, (e.lines * 2)[:2])) for e in echoes)
            yield _indented(Text(f"These pairs of lines race too: {pairs}.", "dim"))
        yield Text()
    if len(groups) > _MOST_FINDINGS:
        yield Text(f"  … and {len(groups) - _MOST_FINDINGS} more. Fix these first.\n", "dim")


def _excerpt(source: str, named: Sequence[int], colour: str) -> RenderableType:
    """The named lines, each after the line before it."""
    lines = source.split("\n")
    near = {n for line in named for n in (line - 1, line) if 0 < n <= len(lines)}
    table, previous = Table.grid(), None
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for number in sorted(n for n in near if lines[n - 1].strip())[:_MOST_EXCERPT_LINES]:
        if previous and any(line.strip() for line in lines[previous : number - 1]):
            table.add_row(Text("       ┆", "dim"))
        code = Text(printable(lines[number - 1].rstrip().expandtabs(4)))
        code.truncate(_LONGEST_EXCERPT_LINE, overflow="ellipsis")
        if number in named:
            table.add_row(Text(f" ›{number:4} │ ", colour), code)
        else:
            table.add_row(Text(f"  {number:4} │ "), code, style="dim")
        previous = number
    return table


def _output(stdout: str) -> Iterator[RenderableType]:
    if not (lines := stdout.splitlines()):
        return
    yield Text("  The kernel printed:", "dim")
    for line in lines[:_MOST_OUTPUT_LINES]:
        yield Text(f"    {printable(line)}", no_wrap=True, overflow="ellipsis")
    yield Text("    …\n" if len(lines) > _MOST_OUTPUT_LINES else "", "dim")


def _indented(text: Text) -> RenderableType:
    return Padding(text, (0, 0, 0, 2), expand=False)
