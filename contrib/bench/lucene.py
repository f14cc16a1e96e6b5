"""Runs LucenePeer.java, with the jars and the JDK under the folder that WINNOW_LUCENE names."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from contrib.bench.corpus import Query
from contrib.bench.timing import PASSES, Timings
from contrib.sandbox import Session

WORKLOADS = (
    *("top", "filtered_top", "filtered_count", "newest"),
    *("facet", "and_count", "or_count", "phrase"),
)
_WARM_SECONDS = 15  # whatever the time cap: Java that is not yet compiled would be a weak peer


def lucene_home() -> Path | None:
    named = os.environ.get("WINNOW_LUCENE")
    return Path(named) if named else None


class Lucene:
    """One index, which leaves out the words in the file `stop_words`, and may be sorted by time."""

    def __init__(self, home: Path, index: Path, stop_words: Path, is_sorted: bool = False) -> None:
        jars = [
            next(home.rglob(f"lucene-{name}-10*.jar"), None) for name in ("core", "analysis-common")
        ]
        java = shutil.which("java", path=f"{home}/bin:{os.environ['PATH']}")
        if java is None or None in jars:
            raise SystemExit(
                f"WINNOW_LUCENE={home} needs Lucene 10's core and analysis-common jars, "
                "and a JDK in its bin/ or on the PATH."
            )
        self._java = [
            *(java, "-Xmx4g", "-XX:+UseParallelGC", "--add-modules=jdk.incubator.vector"),
            *("--enable-native-access=ALL-UNNAMED", "-cp", ":".join(map(str, jars))),
            str(Path(__file__).with_name("LucenePeer.java")),
        ]
        self._files = [str(index), str(stop_words)]
        self._is_sorted = is_sorted

    def build(self, session: Session) -> tuple[float, int, str]:
        """Indexes the table `items`. Returns the seconds, the bytes and Lucene's version."""
        rows = """SELECT source, score, date_part('epoch', "time")::bigint, text FROM items"""
        with session.cursor().copy(f"COPY ({rows} ORDER BY id) TO STDOUT") as copy:
            text = b"".join(map(bytes, copy))
        ((seconds, size, version),) = self._run("build", text, str(self._is_sorted))
        return float(seconds), int(size), version

    def time(
        self, queries: Mapping[str, Sequence[Query]]
    ) -> tuple[dict[str, Timings], dict[str, int]]:
        """For each workload, the timings and the total of the hits or counts."""
        pairs = [(name, query) for name in queries for query in queries[name]]
        lines = "".join(f"{name}\t{query.words}\n" for name, query in pairs)
        output = self._run("search", lines.encode(), str(_WARM_SECONDS), str(PASSES))
        micros: dict[str, dict[Query, float]] = {name: {} for name in queries}
        totals = dict.fromkeys(queries, 0)
        for (name, query), (taken, result) in zip(pairs, output, strict=True):
            micros[name][query] = float(taken)
            totals[name] += int(result)
        return {name: Timings(micros[name]) for name in queries}, totals

    def rank(
        self, analyzer: str, texts: Mapping[int, str], questions: Sequence[str]
    ) -> list[list[int]]:
        """Each question's ten best texts, by a class such as `en.EnglishAnalyzer`."""
        lines = [*(f"{key}\t{text}" for key, text in texts.items()), *questions]
        output = self._run("rank", "\n".join(lines).encode(), analyzer, str(len(texts)))
        return [[int(key) for key in keys.split()] for (keys,) in output]

    def _run(self, command: str, stdin: bytes, *arguments: str) -> list[list[str]]:
        words = [*self._java, command, *self._files, *arguments]
        done = subprocess.run(words, input=stdin, capture_output=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"Lucene failed:\n{done.stderr.decode()}")
        return [line.split("\t") for line in done.stdout.decode().splitlines()]
