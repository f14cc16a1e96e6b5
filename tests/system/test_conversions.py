"""Conditions on a cast, a truncation or another time zone of a column."""

import random

import psycopg
import pytest

from tests.system.oracle import conversions
from tests.system.oracle.statement import with_literals
from tests.system.plans import PLANS, steered

# In St John's the clock went back from 00:01 into the day before, and Apia left out a day.
CHANGES = ("1999-10-31 02:31Z", "2011-12-30 10:00Z", *(f"{c}Z" for c in conversions.CLOCK_CHANGES))


@pytest.fixture(scope="module")
def loaded(module_db):
    module_db.execute(f"""
        CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad', 'wild');
        CREATE TABLE t AS
        SELECT row_number() OVER () AS id, created, created AT TIME ZONE 'UTC' AS stamp,
               (created AT TIME ZONE 'UTC')::date AS day,
               (enum_range(NULL::mood))[row_number() OVER () % 5] AS mood
        FROM (SELECT change + i * interval '29 min 30 s'
              FROM unnest(ARRAY{list(CHANGES)}::timestamptz[]) change, generate_series(-50, 50) i
              UNION ALL VALUES ('infinity'::timestamptz), ('-infinity'), (NULL), ('0044-03-15 BC'),
                               ('4000-01-01 BC'), ('290000-01-01')) times(created);
        CREATE INDEX ON t USING winnow (created, stamp, day, mood)""")
    module_db.execute("VACUUM ANALYZE t")
    return module_db


def check(db, conditions):
    counts = ", ".join(f"count(*) FILTER (WHERE {each})" for each in conditions)
    query = f"SELECT {counts} FROM t"
    with db.settings(PLANS["sequential"]):
        (expected,) = db.rows(query)
    with steered(db, "custom"):
        (found,) = db.rows(query)
        anywhere = db.plan(f"SELECT id FROM t WHERE {' OR '.join(conditions)}")
    assert dict(zip(conditions, found, strict=True)) == dict(zip(conditions, expected, strict=True))
    assert "Filter" not in anywhere


@pytest.mark.parametrize("zone", ["UTC", "America/St_Johns", "Australia/Lord_Howe"])
def test_random_conversions_are_answered_by_the_index(loaded, zone):
    rng = random.Random(zone)
    with loaded.settings({"timezone": zone}):
        for _ in range(10):
            check(loaded, [with_literals(conversions.condition(rng, 9000)) for _ in range(25)])


@pytest.mark.parametrize(
    ("zone", "day"), [("America/St_Johns", "1999-10-31"), ("Pacific/Apia", "2011-12-30")]
)
def test_a_day_may_be_left_and_entered_again_or_never_come(loaded, zone, day):
    sides = (
        "created::date",
        "date_trunc('day', created)",
        f"(created AT TIME ZONE '{zone}')::date",
        f"(stamp AT TIME ZONE 'UTC' AT TIME ZONE '{zone}')::date",
        "stamp::timestamptz",
        "day::timestamptz",
    )
    with loaded.settings({"timezone": zone}):
        check(loaded, [f"{side} {operator} '{day}'" for side in sides for operator in "<=>"])


def test_the_ends_of_time_are_compared_without_an_error(loaded):
    ends = ("4713-01-01 BC", "4000-01-01 BC", "290000-01-01", "294276-12-31", "infinity")
    sides = ("created::date", "day::timestamp", "date_trunc('millennium', stamp)")
    check(loaded, [f"{side} {op} '{end}'" for side in sides for op in "<=>" for end in ends])


def test_explain_shows_the_conversions_and_a_bad_argument_is_an_error(loaded):
    query = "SELECT id FROM t WHERE (created AT TIME ZONE '{}')::date = '2021-11-07'"
    with steered(loaded, "custom"):
        plan = loaded.plan(query.format("UTC") + " AND mood::text = 'sad'")
        assert "(date(timezone('UTC'::text, created)) = '2021-11-07'::date)" in plan
        assert "((mood)::text = 'sad'::text)" in plan
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="Nowhere"):
            loaded.execute(query.format("Nowhere"))
