"""Runs the benchmark and the demo on a little generated data."""

import json
import os
import random
import string
import subprocess
import sys
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest

from contrib.bench.corpus import Query, read_queries
from contrib.bench.enlargement import recombine
from contrib.bench.report import Comparison, Report, Section
from contrib.bench.sections import SECTIONS
from contrib.bench.sections.relevance import ndcg_at_10
from contrib.bench.shapes import SCHEMAS
from contrib.bench.statements import GIN, WINNOW, Statement
from contrib.bench.timing import Timer, Timings, WrongAnswer, shared
from contrib.demo.manual import paragraphs
from contrib.microbench.__main__ import least_times, searches

ROOT = Path(__file__).resolve().parents[2]
ROWS = 1500
WORDS = ["memory", "leak", "buffer", "kernel", "driver", "socket", "thread", "parser", "cache"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    chance = random.Random(1)

    def write(name, rows):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))

    def item(n):
        text = " ".join(
            chance.choices(WORDS, k=3) + [f"w{chance.randrange(900)}" for _ in "abcdef"]
        )
        time = datetime(2010, 1, 1) + timedelta(days=3 * n)
        return n, f"s{n % 5}", f"u{n % 23}", chance.choice([0, 5, 50, r"\N"]), time, r"\N", text

    write("corpus/items-00.tsv", map(item, range(1, ROWS + 1)))
    subprocess.run(["zstd", "-q", "--rm", folder / "corpus/items-00.tsv"], check=True)
    lengths = [1, 1, 1, 2, 2, 3, 3, 8]
    queries = [(" ".join(chance.sample(WORDS, n)), "8+" if n == 8 else n) for n in lengths]
    write("queries/corpus.tsv", ((i, *query) for i, query in enumerate(queries)))
    write("novels/books.tsv", ((n, f"Book {n}", f"a{n % 3}", 1850 + 7 * n) for n in range(6)))
    prose = (
        (n, n // 50, n // 10, " ".join(chance.choices(WORDS, k=n % 9 + 2))) for n in range(300)
    )
    write("novels/paragraphs.tsv", prose)
    subprocess.run(["zstd", "-q", "--rm", folder / "novels/paragraphs.tsv"], check=True)
    write("relevance/tiny/docs.tsv", [(1, "leaks", "leak"), (2, "other", "leak and cache")])
    write("relevance/tiny/queries.tsv", [(1, "leak")])
    write("relevance/tiny/qrels.tsv", [(1, 2, 1)])
    return folder


@pytest.fixture
def run(pytestconfig):
    def start(program, *arguments, data=""):
        build = pytestconfig.getoption("build").resolve()
        command = [sys.executable, "-m", f"contrib.{program}", "--build", build, *arguments]
        environment = os.environ | {"WINNOW_DATA": str(data), "WINNOW_LUCENE": ""}
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(command, cwd=ROOT, env=environment, check=False, **options)

    return start


def test_the_benchmark_runs_its_sections_and_reuses_a_kept_cluster(run, data, installation):
    output = installation.make_directory()
    options = (
        "--keep",
        output / "kept",
        "--output",
        output,
        "--cap",
        "0.05",
        "--write-rows",
        "400",
    )
    waits_for_autovacuum = ("churn", "held-snapshot", "paced-inserts")
    sections = [name for name in SECTIONS if name not in waits_for_autovacuum]
    first = run("bench", *options, *sections, data=data)
    assert first.returncode == 0, first.stdout + first.stderr
    again = run("bench", *options, "--append", "build", data=data)
    assert again.returncode == 0, again.stdout + again.stderr
    assert "Building GIN" in first.stdout and "Building GIN" not in again.stdout

    results = json.loads((output / "results.json").read_text())["sections"]
    assert list(results) == sections
    measured = [goal["figure"] is not None for goal in results["filters"]["goals"]]
    assert measured == [True] * 3  # GIN takes part
    assert results["rarity"]["notes"] == ["It needs Lucene."]
    assert {row["queries"] for row in results["filters"]["comparisons"]} == {5}
    assert all(rate > 0 for row in results["throughput"]["tables"][0]["rows"] for rate in row[2:])
    assert f"Its {10 * ROWS:,} rows" in results["tenfold"]["notes"][0]
    assert "filtered count" in (output / "benchmarks.svg").read_text()
    assert results["relevance"]["tables"][0]["rows"][0][1] == pytest.approx(0.6309, abs=1e-4)
    assert len(results["shapes"]["goals"]) == sum(len(schema.shapes) for schema in SCHEMAS)
    assert results["shapes"]["notes"] == []

    refused = run("bench", *options, "--rows", "10", data=data)
    assert "loaded without --rows" in refused.stderr


def test_the_benchmark_says_what_data_it_needs(run, tmp_path):
    for done in (run("bench"), run("bench", data=tmp_path)):
        assert done.returncode == 1
        assert "WINNOW_DATA" in done.stderr and "corpus/items-*.tsv.zst" in done.stderr


@pytest.mark.parametrize("setting", ["winnow.enable_pushdown", "winnow.top_k_algorithm"])
def test_an_answer_that_differs_from_the_reference_is_refused(db, setting):
    db.execute("LOAD 'pg_winnow'")
    ranks = "-- winnow.score" if "top_k" in setting else ""
    statement = Statement(WINNOW, f"SELECT current_setting('{setting}') {ranks}")
    with pytest.raises(WrongAnswer):
        Timer(db, 1).check(statement, [Query("leak", 1)])


def test_a_capped_side_is_compared_on_the_same_queries_of_every_length(db, data):
    queries = read_queries(data)
    slow = Timer(db, 0.001).time(Statement(WINNOW, "SELECT pg_sleep(0.002)"), queries)
    full, capped = shared(Timings(dict.fromkeys(queries, 1.0)), slow)
    assert list(full.micros) == list(capped.micros) == queries[:1]
    assert [query.length for query in queries[:4]] == [1, 2, 3, 8]


def test_figures_are_percentiles_weighted_by_length():
    timings = Timings({Query(str(n), 1): n for n in range(1, 101)} | {Query("a b", 2): 1000})
    assert (timings.of_length(1).p50(), timings.of_length(1).p95()) == (50, 95)
    assert timings.weighted_p50() == pytest.approx((50 * 3.5 + 1000 * 16.3) / 19.8)
    assert ndcg_at_10([7, 1, 2], {1: 1, 2: 3}) == pytest.approx(2.1309 / 3.6309, abs=1e-4)


def test_results_replace_only_the_marked_place_of_the_page(tmp_path):
    page = tmp_path / "benchmarks.md"
    page.write_text((ROOT / "docs/benchmarks.md").read_text())
    method = page.read_text().partition("## Method")[2]
    for figure in (12.5, 9.5):
        section = Section("example", "")
        section.goal("a margin", figure, "≥", 10)
        Report({}, {"example": section}).fill(page)
    assert "| a margin | 9.50×  | ≥ 10×  | MISSED |" in page.read_text()
    assert "12.5×" not in page.read_text() and page.read_text().endswith(method)


def test_a_comparison_is_tabulated_once_and_charted_even_when_lost(tmp_path):
    section = Section("example", "")
    section.comparisons += [
        Comparison("won <here>", "µs", {WINNOW: 123.0, GIN: 12_300.0}, 7),
        Comparison("lost", "µs", {WINNOW: 40.0, GIN: 4.0}, 7, headline=False),
    ]
    Report({}, {"example": section}).write(tmp_path)
    assert Report.read(tmp_path / "results.json").sections == {"example": section}
    assert (tmp_path / "results.md").read_text().count("123 µs") == 1
    chart = ElementTree.parse(tmp_path / "benchmarks.svg")
    assert {"won <here>", "100×", "lost", "10× worse"} < set(chart.getroot().itertext())
    won, lost = (chart.find(f"{{*}}rect[@class='{kind}']").attrib for kind in ("win", "loss"))
    assert float(won["width"]) == pytest.approx(2 * float(lost["width"]), abs=0.2)
    assert float(lost["x"]) + float(lost["width"]) == pytest.approx(float(won["x"]), abs=0.2)


def test_microbenchmarks_are_judged_by_their_fastest_repetitions():
    times = {"std::upper_bound": [90, 50], "branch-free": [20, 70], "interpolation": [99, 25]}
    runs = [
        {"name": f"searches/dense 8/{name}", "run_type": "iteration", "cpu_time": float(time)}
        for name in times
        for time in times[name]
    ]
    goals = searches(least_times([run | {"family_index": 0} for run in runs], "searches")).goals
    assert [(goal.figure, goal.met) for goal in goals] == [(50, True), (None, None), (25, False)]


def test_an_enlarged_corpus_has_the_same_words_in_new_rows_and_new_identifiers():
    chance = random.Random(1)
    words = [f"{letter}word" for letter in string.ascii_letters]
    texts = [" ".join(chance.choices(words, k=chance.randint(20, 40))) for _ in range(200)]
    original = [rf"{text}\nfix_it v1".encode() for text in texts]
    copies = [recombine(original, copy) for copy in range(1, 10)]
    counts = Counter(b" ".join(text for copy in copies for text in copy).decode().split())
    assert {word: counts.pop(word) / 9 for word in words} == Counter(" ".join(texts).split())
    assert len(counts) == 18 and not {"fix_it", "v1"} & set(counts)
    rows = [text.decode().split() for copy in copies for text in copy] + [t.split() for t in texts]
    assert len({tuple(sorted(filter(str.isalpha, row))) for row in rows}) == 10 * len(texts)


def test_the_demo_shows_each_search_inside_the_index(run, data):
    done = run("demo", data=data)
    assert done.returncode == 0, done.stderr
    assert f"Index {ROWS:,} rows" in done.stdout
    assert done.stdout.count("(10 rows)") == done.stdout.count("Winnow Search") == 2
    assert done.stdout.count("Winnow Aggregate") == 1


def test_the_manual_gives_a_row_for_each_paragraph(tmp_path):
    (tmp_path / "release.html").write_text(
        '<title>E.1.&#160;Release 15.1</title><a accesskey="u" href="r.html" '
        'title="Appendix E. Release Notes">Up</a><p><strong>Release date: </strong>2022-11-10</p>'
        "<pre>code</pre><p>\n Fix a <code>leak</code> in\n a &lt; b </p>"
    )
    ((source, _, score, time, title, text),) = paragraphs(tmp_path)
    assert (source, score, title, text) == (
        "Release Notes",
        7,
        "Release 15.1",
        "Fix a leak in a < b",
    )
    assert time.isoformat() == "2022-11-10T00:00:00+00:00"
