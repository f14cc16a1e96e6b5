"""One run of the benchmark: the server, the engines, and the timings that sections share."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psycopg

from contrib.bench import engines, lucene
from contrib.bench.corpus import Query, read_queries
from contrib.bench.engines import Build
from contrib.bench.report import Cell, Comparison, Section
from contrib.bench.statements import INDEX_COLUMNS, LUCENE, WINNOW, WORKLOADS, Statement
from contrib.bench.timing import Timer, Timings, WrongAnswer, shared
from contrib.sandbox import Cluster, Setting

_TRIAL_QUERIES = 24


@dataclass(frozen=True)
class Options:
    data: Path
    peers: tuple[str, ...]
    rows: int | None
    write_rows: int
    cap_seconds: float
    keep: Path | None = None
    rebuild: bool = False


class Run:
    def __init__(self, cluster: Cluster, options: Options) -> None:
        self.cluster = cluster
        self.options = options
        self.section = Section("", "")
        self._queries = read_queries(options.data)
        self._builds: dict[str, Build] = {}
        self._warm = {LUCENE}
        self._statements: dict[tuple[str, str], Statement] = {}
        self._timings: dict[tuple[str, str], Timings] = {}
        self._connect()
        engines.load_corpus(self.session, options.data, options.rows)
        self.rows: int = self.session.value("SELECT count(*) FROM items")
        self.write_rows = min(options.write_rows, self.rows)

    def perform(self, name: str, measure: Callable[["Run", Section], None]) -> Section:
        """A section that fails is recorded as such, and the next one starts on a clean server."""
        self.section = Section(name, " ".join((measure.__doc__ or "").split()))
        self._warm = {LUCENE}
        started = time.monotonic()
        try:
            self.session.execute("DROP SCHEMA IF EXISTS scratch CASCADE; CREATE SCHEMA scratch")
            measure(self, self.section)
            self.session.execute("DROP SCHEMA scratch CASCADE")
        except (psycopg.Error, WrongAnswer, RuntimeError, TimeoutError) as error:
            self.section.error = str(error)
            if isinstance(error, psycopg.Error) and error.sqlstate is None:  # the server crashed
                self.section.error += "\n" + "\n".join(self.cluster.log().splitlines()[-5:])
                self.cluster.restart("immediate")
            self.session.close()
            self._connect()
        self.section.seconds = time.monotonic() - started
        return self.section

    def queries(self, *lengths: int) -> list[Query]:
        return [query for query in self._queries if not lengths or query.length in lengths]

    def engines_for(self, name: str) -> list[str]:
        """Those that take part and can run a workload, ours first."""
        able = {statement.engine for statement in WORKLOADS[name].statements}
        able |= {LUCENE} if name in lucene.WORKLOADS else set()
        return [engine for engine in (WINNOW, *self.options.peers) if engine in able]

    def build(self, engine: str = WINNOW) -> Build:
        """Builds an engine's indexes once a run, and warms them once a section."""
        if engine == WINNOW and engine not in self._builds:
            print(f"Building {engine}", flush=True)
            self._builds[engine] = engines.build_indexes(self.session, engine)
        elif engine not in self._builds:
            peer, again = self.lucene_peer if engine == LUCENE else None, self.options.rebuild
            self._builds[engine] = engines.build_baseline(self.session, engine, peer, again)
        if engine not in self._warm:
            engines.warm(self.session, engines.TABLES[engine])
            self._warm.add(engine)
        return self._builds[engine]

    def statement(self, name: str, engine: str) -> Statement:
        """Of an engine's ways to write a workload, the fastest on the first few queries."""
        self.build(engine)
        ways = [way for way in WORKLOADS[name].statements if way.engine == engine]
        if len(ways) > 1 and (name, engine) not in self._statements:
            trial = self.queries(*WORKLOADS[name].lengths)[:_TRIAL_QUERIES]
            ways.sort(key=lambda way: self.timer.time(way, trial, whole=True).mean())
        return self._statements.setdefault((name, engine), ways[0])

    def time(self, statement: Statement, queries: Sequence[Query], whole: bool = False) -> Timings:
        if plan := self.timer.slow_plan(statement, queries[0]):
            self.section.slow_plans.append(f"{statement.sql}\n{plan}")
        if statement.engine == WINNOW:
            self.timer.check(statement, queries)
        return self.timer.time(statement, queries, whole)

    def timings(self, name: str, engine: str = WINNOW) -> Timings:
        """A workload's timings on the corpus, measured once a run."""
        if engine == LUCENE:
            return self.lucene_results[0][name]
        if (name, engine) not in self._timings:
            queries = self.queries(*WORKLOADS[name].lengths)
            whole = name in lucene.WORKLOADS  # or the slowest engine would thin out every figure
            self._timings[name, engine] = self.time(self.statement(name, engine), queries, whole)
        return self._timings[name, engine]

    def sides(self, name: str) -> dict[str, Timings]:
        """Each engine's timings of a workload, for the same queries."""
        names = self.engines_for(name)
        return dict(zip(names, shared(*(self.timings(name, e) for e in names)), strict=True))

    def compare(self, names: Sequence[str], peer: str) -> list[float | None]:
        """Reports workloads beside every peer.

        Returns by how many times our mean is faster than that of `peer` on each.
        """
        rows: list[list[Cell]] = []
        margins = []
        for name in names:
            title, sides = WORKLOADS[name].title, self.sides(name)
            means = {engine: side.mean() for engine, side in sides.items()}
            comparison = Comparison(title, "µs", means, len(sides[WINNOW].micros))
            self.section.comparisons.append(comparison)
            margins.append(comparison.margin(peer))
            rows += [[title, e, s.p50(), s.p95(), s.mean_planning()] for e, s in sides.items()]
        self.section.table(("µs", "engine", "p50", "p95", "planning"), rows)
        return margins

    @contextmanager
    def restarted(self, settings: Mapping[str, Setting]) -> Iterator[None]:
        """Restarts the server with other settings, and afterwards with those that it had."""
        before = {name: self.session.value(f"SHOW {name}") for name in settings}
        self._restart(settings)
        try:
            yield
        finally:
            self._restart(before)

    def scratch_table(self, rows: int, indexed: bool = True) -> str:
        """A vacuumed table of evenly spaced rows of the corpus, numbered from 1."""
        self.session.execute(f"""
            CREATE TABLE scratch.items AS
            SELECT row_number() OVER (ORDER BY id) AS id, source, by, score, "time", title, text
            FROM items WHERE id % {self.rows // rows} = 0 ORDER BY 1 LIMIT {rows};
            ALTER TABLE scratch.items ADD PRIMARY KEY (id)""")
        self.session.execute("VACUUM (FREEZE, ANALYZE) scratch.items")
        if indexed:
            self.session.execute(
                f"CREATE INDEX items_winnow ON scratch.items USING winnow ({INDEX_COLUMNS})"
            )
        return "scratch.items"

    @cached_property
    def lucene_results(self) -> tuple[dict[str, Timings], dict[str, int]]:
        """Newest-10 gets an index that is sorted by time, as anyone who needs it would make."""
        queries = {name: self.queries(*WORKLOADS[name].lengths) for name in lucene.WORKLOADS}
        by_time = self._lucene("lucene-sorted", is_sorted=True)
        engines.build_baseline(self.session, f"{LUCENE}, sorted", by_time, self.options.rebuild)
        newest, _ = by_time.time({"newest": queries.pop("newest")})
        self.build(LUCENE)
        timings, totals = self.lucene_peer.time(queries)
        return timings | newest, totals

    @cached_property
    def lucene_peer(self) -> lucene.Lucene:
        return self._lucene("lucene")

    def build_lucene_with_stop_words(self) -> Build:
        peer = self._lucene("lucene-stop-words", keeps_stop_words=True)
        title = f"{LUCENE} with stop words"
        return engines.build_baseline(self.session, title, peer, self.options.rebuild)

    def _lucene(
        self, folder: str, is_sorted: bool = False, keeps_stop_words: bool = False
    ) -> lucene.Lucene:
        home = lucene.lucene_home()
        assert home is not None
        index = (self.options.keep or self.cluster.directory) / folder
        english = self.cluster.installation.sharedir / "tsearch_data" / "english.stop"
        return lucene.Lucene(
            home, index, Path(os.devnull) if keeps_stop_words else english, is_sorted
        )

    def _restart(self, settings: Mapping[str, Setting]) -> None:
        self.session.close()
        self.cluster.stop()
        self.cluster.configure(settings)
        self.cluster.start()
        self._warm = {LUCENE}
        self._connect()

    def _connect(self) -> None:
        self.session = self.cluster.connect()
        self.timer = Timer(self.session, self.options.cap_seconds)


TIMING_HEADER = ("µs", "queries", "mean", "p50", "p95", "planning")


def timing_row(label: str, side: Timings) -> list[Cell]:
    return [label, len(side.micros), side.mean(), side.p50(), side.p95(), side.mean_planning()]
