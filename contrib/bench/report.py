"""What a run found: comparisons, goals, tables and notes, as Markdown, JSON and a chart."""

import json
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from contrib.bench import chart
from contrib.bench.statements import GIN, LUCENE, TEXTSEARCH, WINNOW

Cell = str | int | float | None

PAGE = Path(__file__).resolve().parents[2] / "docs" / "benchmarks.md"
CHART = "benchmarks.svg"

_SIGNS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}
_ENGINES = (WINNOW, LUCENE, TEXTSEARCH, GIN)


def show(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:#.3g}"
    return f"{cell:,}" if isinstance(cell, int) else (cell or "").replace("|", r"\|")


@dataclass
class Table:
    header: list[str]
    rows: list[list[Cell]]

    def markdown(self) -> str:
        lines = [self.header, *([show(cell) for cell in row] for row in self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


@dataclass
class Goal:
    name: str
    figure: float | None  # None where the peer was absent
    target: str
    unit: str
    met: bool | None

    def row(self) -> list[Cell]:
        figure = None if self.figure is None else show(self.figure) + self.unit
        verdict = {True: "met", False: "MISSED", None: "not measured"}[self.met]
        return [self.name, figure, self.target + self.unit, verdict]


def _goal_table(goals: Iterable[Goal]) -> str:
    return Table(["goal", "figure", "target", "result"], [goal.row() for goal in goals]).markdown()


@dataclass
class Comparison:
    """One figure for each engine that took part, on the same queries. Less is better."""

    title: str
    unit: str
    figures: dict[str, float]
    queries: int | None = None
    headline: bool = True  # otherwise only charted, because a table of its section has the figures

    def margin(self, peer: str) -> float | None:
        """How many times better ours is."""
        return self.figures[peer] / self.figures[WINNOW] if peer in self.figures else None

    def cell(self, engine: str) -> str:
        return f"{show(self.figures[engine])} {self.unit}" if engine in self.figures else ""


def _headline_table(comparisons: Iterable[Comparison]) -> list[str]:
    rows = [row for row in comparisons if row.headline]
    engines = [engine for engine in _ENGINES if any(engine in row.figures for row in rows)]
    cells: list[list[Cell]] = [[row.title, row.queries, *map(row.cell, engines)] for row in rows]
    return [Table(["", "queries", *engines], cells).markdown()] if rows else []


@dataclass
class Section:
    name: str
    summary: str
    goals: list[Goal] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    slow_plans: list[str] = field(default_factory=list)
    error: str = ""
    seconds: float = 0

    def goal(
        self, name: str, figure: float | None, sign: str, target: float, unit: str = "×"
    ) -> None:
        met = None if figure is None else bool(_SIGNS[sign](figure, target))
        self.goals.append(Goal(name, figure, f"{sign} {show(target)}", unit, met))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        self.tables.append(Table(list(header), [list(row) for row in rows]))

    def markdown(self, alone: bool = False) -> str:
        """In a whole report, the comparisons stand in the table at the top."""
        parts = [f"### {self.name}", " ".join([self.summary, *self.notes])]
        parts += _headline_table(self.comparisons if alone else ())
        parts += [table.markdown() for table in self.tables]
        parts += [f"Not on its fast plan:\n\n```\n{plan}\n```" for plan in self.slow_plans]
        if self.error:
            parts.append(f"FAILED:\n\n```\n{self.error}\n```")
        if self.goals:
            parts.append(_goal_table(self.goals))
        return "\n\n".join(parts) + "\n"


@dataclass
class Report:
    setting: dict[str, str]
    sections: dict[str, Section] = field(default_factory=dict)

    @staticmethod
    def read(file: Path) -> "Report":
        stored = json.loads(file.read_text())
        report = Report(stored["setting"])
        for name, section in stored["sections"].items():
            section["goals"] = [Goal(**goal) for goal in section["goals"]]
            section["comparisons"] = [Comparison(**row) for row in section.get("comparisons", ())]
            section["tables"] = [Table(**table) for table in section["tables"]]
            report.sections[name] = Section(**section)
        return report

    def goals(self) -> str:
        sections = self.sections.values()
        failed = [Goal(f"{s.name}: FAILED", None, "", "", None) for s in sections if s.error]
        return _goal_table([goal for section in sections for goal in section.goals] + failed)

    def markdown(self) -> str:
        parts = ["\n".join(f"- {name}: {value}" for name, value in self.setting.items())]
        parts += _headline_table(self._comparisons())
        if self._margins():
            parts.append(f"![How many times faster or slower than each peer]({CHART})")
        parts.append(self._verdict() + "\n")
        return "\n".join(["\n\n".join(parts), *(s.markdown() for s in self.sections.values())])

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.json").write_text(json.dumps(asdict(self), indent=1) + "\n")
        (folder / "results.md").write_text(self.markdown())
        self._draw(folder)

    def fill(self, page: Path, marker: str = "results") -> None:
        """Replaces what stands between the page's two markers, and the chart beside it."""
        start, end = f"<!-- {marker} -->", f"<!-- end of {marker} -->"
        marked = re.compile(f"(?<={start}\n).*(?={end})", re.DOTALL)
        text, found = marked.subn(lambda _: self.markdown(), page.read_text())
        if not found:
            raise SystemExit(f"{page} lacks {start} and {end}.")
        page.write_text(text)
        self._draw(page.parent)

    def _comparisons(self) -> list[Comparison]:
        rows = (row for section in self.sections.values() for row in section.comparisons)
        return sorted(rows, key=lambda row: row.queries is None)

    def _margins(self) -> dict[str, dict[str, float]]:
        margins = {
            row.title: {peer: margin for peer in _ENGINES[1:] if (margin := row.margin(peer))}
            for row in self._comparisons()
        }
        return {title: by_peer for title, by_peer in margins.items() if by_peer}

    def _draw(self, folder: Path) -> None:
        if margins := self._margins():
            (folder / CHART).write_text(chart.draw(margins, _ENGINES[1:]))

    def _verdict(self) -> str:
        """Names what fell short. The figures are in the sections."""
        sections = self.sections.values()
        verdicts = [goal.met for section in sections for goal in section.goals]
        lines = [f"Goals met: {verdicts.count(True)} of {len(verdicts)}."]
        if None in verdicts:
            lines[0] += f" Not measured: {verdicts.count(None)}."
        short = [(s.name, g.name) for s in sections for g in s.goals if g.met is False]
        short += [(section.name, "the section failed") for section in sections if section.error]
        if short:
            lines[0] += " Missed:\n"
            lines += [f"- {what} ([{name}](#{name.replace(' ', '-')}))" for name, what in short]
        return "\n".join(lines)
