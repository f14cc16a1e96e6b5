"""What a run found: goals, tables and notes, as Markdown and as JSON."""

import json
import operator
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

Cell = str | int | float | None

_COMPARISONS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}
_MARKED = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)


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
class Section:
    name: str
    summary: str
    goals: list[Goal] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    slow_plans: list[str] = field(default_factory=list)
    error: str = ""
    seconds: float = 0

    def goal(
        self, name: str, figure: float | None, sign: str, target: float, unit: str = "×"
    ) -> None:
        met = None if figure is None else bool(_COMPARISONS[sign](figure, target))
        self.goals.append(Goal(name, figure, f"{sign} {show(target)}", unit, met))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        self.tables.append(Table(list(header), [list(row) for row in rows]))

    def markdown(self, with_goals: bool) -> str:
        parts = [f"### {self.name}", " ".join([self.summary, *self.notes])]
        parts += [table.markdown() for table in self.tables]
        parts += [f"Not on its fast plan:\n\n```\n{plan}\n```" for plan in self.slow_plans]
        if self.error:
            parts.append(f"FAILED:\n\n```\n{self.error}\n```")
        if with_goals and self.goals:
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
            section["tables"] = [Table(**table) for table in section["tables"]]
            report.sections[name] = Section(**section)
        return report

    def goals(self) -> str:
        sections = self.sections.values()
        failed = [Goal(f"{s.name}: FAILED", None, "", "", None) for s in sections if s.error]
        return _goal_table([goal for section in sections for goal in section.goals] + failed)

    def markdown(self) -> str:
        setting = "\n".join(f"- {name}: {value}" for name, value in self.setting.items())
        sections = (section.markdown(with_goals=False) for section in self.sections.values())
        return "\n".join([f"{setting}\n\n{self.goals()}\n", *sections])

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.json").write_text(json.dumps(asdict(self), indent=1) + "\n")
        (folder / "results.md").write_text(self.markdown())

    def fill(self, page: Path) -> None:
        """Replaces what stands between the page's two markers."""
        text, found = _MARKED.subn(lambda _: self.markdown(), page.read_text())
        if not found:
            raise SystemExit(f"{page} lacks <!-- results --> and <!-- end of results -->.")
        page.write_text(text)
