"""Guards speed without a clock: bounds the buffers and blocks that searches of fixed data need.

The limits are in work_limits.json. After a change that is meant to move them, --accept rewrites it.
"""

import itertools
import json
import math
import random
from pathlib import Path

import pytest

LIMITS = Path(__file__).with_name("work_limits.json")
HEADROOM = 1.25
ROWS = 200_000
VOCABULARY = 20_000

# A word is named after its rank: w1 is the commonest.
SHORT = ["w2", "w15", "w90", "w1 w40", "w6 w300", "w25 w60"]
LONG = ["w1 w9 w700", "w3 w20 w150 w2000", "w1 w4 w12 w70 w400 w5000"]
PAIRS = ["w1 w2", "w3 w10", "w30 w1", "w2 w3000"]

BEST = "ORDER BY winnow.score(id) DESC LIMIT 10"
EXHAUSTIVE = {"winnow.top_k_algorithm": "exhaustive"}
NO_PUSHDOWN = {"winnow.enable_pushdown": "off"}

# Each search, its words, and the setting that takes its shortcuts away.
SEARCHES = {
    "top-10": (f"SELECT id FROM t WHERE body ||| $1 {BEST}", SHORT, EXHAUSTIVE),
    "long top-10": (f"SELECT id FROM t WHERE body ||| $1 {BEST}", LONG, EXHAUSTIVE),
    "filtered top-10": (
        f"SELECT id FROM t WHERE body ||| $1 AND votes > 10 {BEST}",
        SHORT,
        EXHAUSTIVE,
    ),
    "phrase top-10": (f"SELECT id FROM t WHERE body ### $1 {BEST}", PAIRS, EXHAUSTIVE),
    "newest-10": (
        "SELECT id FROM t WHERE body ||| $1 ORDER BY posted DESC LIMIT 10",
        SHORT,
        NO_PUSHDOWN,
    ),
    "count of a word": ("SELECT count(*) FROM t WHERE body ||| $1", SHORT[:3], NO_PUSHDOWN),
    "OR count": ("SELECT count(*) FROM t WHERE body ||| $1", LONG, NO_PUSHDOWN),
    "AND count": ("SELECT count(*) FROM t WHERE body &&& $1", PAIRS + LONG, NO_PUSHDOWN),
    "filtered count": (
        "SELECT count(*) FROM t WHERE body ||| $1 AND votes > 10",
        SHORT,
        NO_PUSHDOWN,
    ),
    "facet": ("SELECT kind, count(*) FROM t WHERE body ||| $1 GROUP BY 1", SHORT, NO_PUSHDOWN),
}


def lines():
    """Zipf's law gives the words. Lengths and votes have long tails, and time mostly ascends."""
    chance = random.Random(1)
    ranks = range(1, VOCABULARY + 1)
    words, shares = [f"w{rank}" for rank in ranks], list(itertools.accumulate(1 / r for r in ranks))
    for n in range(ROWS):
        length = 2 + int(chance.expovariate(1 / 10))
        body = " ".join(chance.choices(words, cum_weights=shares, k=length))
        votes, posted = int(chance.expovariate(1 / 16)), 60 * n + chance.randrange(3600)
        yield f"{n}\t{body}\t{votes}\t{posted}\tk{int(chance.expovariate(1 / 5))}\n"


@pytest.fixture(scope="module")
def db(module_db):
    module_db.execute("""
        SET max_parallel_maintenance_workers = 0;
        SET max_parallel_workers_per_gather = 0;
        SET plan_cache_mode = force_generic_plan""")
    with module_db.transaction():
        module_db.execute(
            "CREATE UNLOGGED TABLE t (id int, body text, votes int, posted int8, kind text)"
        )
        with module_db.cursor().copy("COPY t FROM STDIN (FREEZE)") as copy:
            copy.write("".join(lines()))
    module_db.execute(
        "CREATE INDEX ON t USING winnow (body, votes, posted, kind winnow.keyword_ops)"
    )
    module_db.execute("VACUUM ANALYZE t")
    return module_db


def work(db, name):
    """Totals over a search's words, each run once before so that planning is left out."""
    statement, queries, _ = SEARCHES[name]
    db.execute(f"DEALLOCATE ALL; PREPARE search(text) AS {statement}")
    totals = {"buffers": 0, "blocks": 0}
    for words in queries:
        db.execute(f"EXECUTE search('{words}')")
        nodes = db.plan_nodes(f"EXECUTE search('{words}')", options="ANALYZE, BUFFERS, TIMING OFF")
        totals["buffers"] += nodes[0]["Shared Hit Blocks"] + nodes[0]["Shared Read Blocks"]
        totals["blocks"] += sum(n["Blocks Decoded"] for n in nodes if "Custom Plan Provider" in n)
    return totals


@pytest.fixture(scope="module")
def limits(db, pytestconfig):
    if pytestconfig.getoption("accept"):
        found = {name: work(db, name) for name in SEARCHES}
        raised = {
            name: {measure: math.ceil(HEADROOM * count) for measure, count in totals.items()}
            for name, totals in found.items()
        }
        LIMITS.write_text(json.dumps(raised, indent=2) + "\n")
    return json.loads(LIMITS.read_text())


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_stays_within_its_limits(db, limits, name):
    for measure, count in work(db, name).items():
        assert count <= limits[name][measure], measure
        assert count >= limits[name][measure] // 2, f"{measure} fell: tighten it with --accept"


@pytest.mark.parametrize("name", SEARCHES)
def test_the_limits_notice_a_search_without_its_shortcuts(db, limits, name):
    with db.settings(SEARCHES[name][2]):
        totals = work(db, name)
    assert any(count > limits[name][measure] for measure, count in totals.items()), totals
