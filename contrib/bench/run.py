"""One run of the benchmark: the server, the engines, and the timings that sections share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psycopg

from contrib.bench import engines, lucene
from contrib.bench.corpus import Query, read_queries
from contrib.bench.engines import Build
from contrib.bench.report import Cell, Section
from contrib.bench.statements import INDEX_COLUMNS, LUCENE, WINNOW, WORKLOADS, Statement
from contrib.bench.timing import Timer, Timings, WrongAnswer, shared
from contrib.sandbox import Cluster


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
        self._timings: dict[tuple[str, str], Timings] = {}
        self._connect()
        engines.load_corpus(self.session, options.data, options.rows)
        self.rows: int = self.session.value("SELECT count(*) FROM items")
        self.write_rows = min(options.write_rows, self.rows)

    def perform(self, name: str, measure: Callable[["Run", Section], None]) -> Section:
        """A section that fails is recorded as such, and the next one starts on a clean server."""
        self.section = Section(name, " ".join((measure.__doc__ or "").split()))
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

    def build(self, engine: str = WINNOW) -> Build:
        """Makes an engine ready and warm, the first time that it is needed."""
        if engine in self._builds:
            return self._builds[engine]
        if engine == WINNOW:
            print(f"Building {engine}", flush=True)
            build = engines.build_indexes(self.session, engine)
        else:
            peer = self._lucene if engine == LUCENE else None
            build = engines.build_baseline(self.session, engine, peer, self.options.rebuild)
        if engine != LUCENE:
            engines.warm(self.session, engines.TABLES[engine])
        return self._builds.setdefault(engine, build)

    def time(self, statement: Statement, queries: Sequence[Query]) -> Timings:
        if plan := self.timer.slow_plan(statement, queries[0]):
            self.section.slow_plans.append(f"{statement.sql}\n{plan}")
        if statement.engine == WINNOW:
            self.timer.check(statement, queries)
        return self.timer.time(statement, queries)

    def timings(self, name: str, engine: str = WINNOW) -> Timings:
        """A workload's timings on the corpus, measured once a run."""
        if engine == LUCENE:
            return self.lucene_results[0][name]
        if (name, engine) not in self._timings:
            self.build(engine)
            workload = WORKLOADS[name]
            queries = self.queries(*workload.lengths)
            ways = [self.time(s, queries) for s in workload.statements if s.engine == engine]
            means = [way.mean() for way in shared(*ways)]
            self._timings[name, engine] = ways[means.index(min(means))]
        return self._timings[name, engine]

    def against(self, name: str, peer: str) -> list[Timings] | None:
        """Our timings and the peer's for the same queries, if it takes part."""
        ours = self.timings(name)
        return shared(ours, self.timings(name, peer)) if peer in self.options.peers else None

    def compare(self, names: Sequence[str], peer: str) -> list[float | None]:
        """Adds a table of workloads, and returns by how many times our mean is faster on each."""
        rows: list[list[Cell]] = []
        speedups: list[float | None] = []
        for name in names:
            sides = self.against(name, peer) or [self.timings(name)]
            speedups.append(sides[1].mean() / sides[0].mean() if len(sides) > 1 else None)
            rows += [
                timing_row(f"{WORKLOADS[name].title}, {engine}", side)
                for engine, side in zip((WINNOW, peer), sides, strict=False)
            ]
        self.section.table(TIMING_HEADER, rows)
        return speedups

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
        self.build(LUCENE)
        queries = {name: self.queries(*WORKLOADS[name].lengths) for name in lucene.WORKLOADS}
        return self._lucene.time(queries)

    @cached_property
    def _lucene(self) -> lucene.Lucene:
        home = lucene.lucene_home()
        assert home is not None
        index = (self.options.keep or self.cluster.directory) / "lucene"
        stop_words = self.cluster.installation.sharedir / "tsearch_data" / "english.stop"
        return lucene.Lucene(home, index, stop_words)

    def _connect(self) -> None:
        self.session = self.cluster.connect()
        self.timer = Timer(self.session, self.options.cap_seconds)


TIMING_HEADER = ("µs", "queries", "mean", "p50", "p95", "planning")


def timing_row(label: str, side: Timings) -> list[Cell]:
    return [label, len(side.micros), side.mean(), side.p50(), side.p95(), side.mean_planning()]
