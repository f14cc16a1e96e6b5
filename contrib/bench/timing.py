"""Checks a prepared statement, then times it inside the server."""

import math
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from statistics import fmean, median_low

from psycopg import sql

from contrib.bench.corpus import LENGTH_SHARES, Query
from contrib.bench.statements import WINNOW, Statement
from contrib.sandbox import Session

PASSES = 5
_NEEDS_NO_WARMING_MICROS = 20_000

# Each statement has a transaction of its own, so it pays for its locks as a client's would.
_PROCEDURE = """
DROP PROCEDURE IF EXISTS time_each;
CREATE PROCEDURE time_each(statements text[], seconds float8, INOUT micros float8[])
LANGUAGE plpgsql AS $$
DECLARE
    first timestamptz := clock_timestamp();
    started timestamptz;
    finished timestamptz;
    statement text;
BEGIN
    FOREACH statement IN ARRAY statements LOOP
        started := clock_timestamp();
        EXECUTE statement;
        finished := clock_timestamp();
        COMMIT;
        micros := micros || date_part('epoch', finished - started) * 1e6;
        EXIT WHEN date_part('epoch', finished - first) > seconds;
    END LOOP;
END $$"""


class WrongAnswer(Exception):
    """A fast plan and its reference disagree, so timing it would mean nothing."""


def percentile(values: Iterable[float], percent: float) -> float:
    ordered = sorted(values)
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]


@dataclass(frozen=True)
class Timings:
    """Microseconds for each query that was run."""

    micros: Mapping[Query, float]
    planning: Mapping[Query, float] = field(default_factory=dict)

    def only(self, queries: Iterable[Query]) -> "Timings":
        kept = [query for query in queries if query in self.micros]
        planning = {query: self.planning[query] for query in kept if query in self.planning}
        return Timings({query: self.micros[query] for query in kept}, planning)

    def of_length(self, length: int) -> "Timings":
        return self.only(query for query in self.micros if query.length == length)

    def lengths(self) -> list[int]:
        return sorted({query.length for query in self.micros})

    def mean(self) -> float:
        return fmean(self.micros.values())

    def p50(self) -> float:
        return percentile(self.micros.values(), 50)

    def p95(self) -> float:
        return percentile(self.micros.values(), 95)

    def weighted_mean(self) -> float:
        return self._weighted([self.of_length(length).mean() for length in self.lengths()])

    def weighted_p50(self) -> float:
        return self._weighted([self.of_length(length).p50() for length in self.lengths()])

    def mean_planning(self) -> float | None:
        return fmean(self.planning.values()) if self.planning else None

    def _weighted(self, by_length: list[float]) -> float:
        return fmean(by_length, [LENGTH_SHARES[length] for length in self.lengths()])


def shared(*sides: Timings) -> list[Timings]:
    """Each side, cut down to the queries that all of them ran."""
    queries = [query for query in sides[0].micros if all(query in s.micros for s in sides)]
    return [side.only(queries) for side in sides]


class Timer:
    def __init__(self, session: Session, cap_seconds: float) -> None:
        self._session = session
        self._cap = cap_seconds
        session.execute(_PROCEDURE)

    def time(self, statement: Statement, queries: Sequence[Query], whole: bool = False) -> Timings:
        """The median of up to PASSES passes, over all queries or as many as half the cap allows."""
        deadline = time.monotonic() + self._cap
        with self.prepared(statement):
            first = self._pass(queries, math.inf if whole else self._cap / 2)
            queries = queries[: len(first)]
            passes = [first if fmean(first) > _NEEDS_NO_WARMING_MICROS else self._pass(queries)]
            while len(passes) < PASSES and time.monotonic() + sum(passes[-1]) / 1e6 < deadline:
                passes.append(self._pass(queries))
            with self._session.settings({"plan_cache_mode": "force_custom_plan"}):
                planning = {query: self._planning(query) for query in queries}
        micros = {
            query: median_low(times[i] for times in passes) for i, query in enumerate(queries)
        }
        if statement.engine != WINNOW:
            micros = {query: max(1.0, micros[query] - planning[query]) for query in queries}
        return Timings(micros, planning)

    def latencies(
        self, statement: Statement, queries: Sequence[Query], seconds: float
    ) -> list[float]:
        """Every execution of whole passes that last `seconds` in all, for tail percentiles."""
        with self.prepared(statement):
            self._pass(queries, seconds)
            deadline = time.monotonic() + seconds
            micros = self._pass(queries)
            while time.monotonic() < deadline:
                micros += self._pass(queries)
        return micros

    def check(self, statement: Statement, queries: Sequence[Query]) -> None:
        """Ranking is compared with exhaustive search, and the rest with PostgreSQL's own plan."""
        if "winnow.score" in statement.sql:
            setting, seconds = {"winnow.top_k_algorithm": "exhaustive"}, self._cap
        else:
            setting, seconds = {"winnow.enable_pushdown": "off"}, self._cap / 10
        reference = replace(statement, settings={**statement.settings, **setting})
        self.compare(statement, reference, queries, seconds)

    def compare(
        self, statement: Statement, reference: Statement, queries: Sequence[Query], seconds: float
    ) -> None:
        """On as many queries as the reference answers in `seconds`."""
        expected = self._answers(reference, queries, seconds)
        for query, rows in self._answers(statement, list(expected), math.inf).items():
            if rows != expected[query]:
                raise WrongAnswer(
                    f"{statement.sql} for '{query.words}' gave {rows}, "
                    f"but {reference.sql} with {reference.settings} gave {expected[query]}"
                )

    def slow_plan(self, statement: Statement, query: Query) -> str | None:
        """The plan that would be timed, if it is not the expected one."""
        with self.prepared(statement):
            plan = self._session.plan(self.execution(query))
        leaves_work = statement.engine == WINNOW and re.search(r"(Sort|WindowAgg)\n", plan)
        return plan if statement.plan not in plan or leaves_work else None

    @contextmanager
    def prepared(
        self, statement: Statement, settings: Mapping[str, str] | None = None, text: str = ""
    ) -> Iterator[None]:
        """A baseline is planned for each query's own words, which gives it its best plan."""
        mode = "force_generic_plan" if statement.engine == WINNOW else "force_custom_plan"
        with self._session.settings(
            {"plan_cache_mode": mode, **statement.settings, **(settings or {})}
        ):
            self._session.execute("DEALLOCATE ALL")
            self._session.execute(f"PREPARE measured(text) AS {text or statement.sql}")
            yield

    def execution(self, query: Query) -> str:
        values = sql.SQL(", ").join(map(sql.Literal, (query.words, *query.parameters)))
        return f"EXECUTE measured({values.as_string(self._session)})"

    def _pass(self, queries: Sequence[Query], seconds: float = math.inf) -> list[float]:
        statements = [self.execution(query) for query in queries]
        return list(self._session.value("CALL time_each(%s, %s, '{}')", [statements, seconds]))

    def _planning(self, query: Query) -> float:
        explain = f"EXPLAIN (SUMMARY, FORMAT JSON) {self.execution(query)}"
        return 1000 * float(min(self._session.value(explain)[0]["Planning Time"] for _ in range(2)))

    def _answers(
        self, statement: Statement, queries: Sequence[Query], seconds: float
    ) -> dict[Query, list[str]]:
        answers = {}
        deadline = time.monotonic() + seconds
        with self.prepared(statement, text=statement.checked_sql):
            for query in queries:
                found = self._session.rows(self.execution(query))
                rows = [repr(row[statement.tied_columns :]) for row in found]
                answers[query] = rows if statement.is_ordered() else sorted(rows)
                if time.monotonic() > deadline:
                    break
        return answers
