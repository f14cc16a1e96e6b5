"""Random conditions on a cast, a truncation or another time zone of a column."""

from datetime import datetime, timedelta

from tests.system.oracle.columns import MOODS, ODD_TIMES, TIMES, moment
from tests.system.oracle.statement import constant

ZONES = ("UTC", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu", "EST", "<+03>-3", None)
UNITS = ("year", "quarter", "month", "week", "day", "day", "hour", "minute")
YEARS = (2021, 2022, 2000, 1, -44, 9999, 2021.5, "1e400", "infinity", "-infinity", "NaN", None)
CLOCK_CHANGES = ("2021-03-14 05:00", "2021-11-07 04:00", "2021-04-03 15:00", "2021-10-02 15:00")


def converted_time(rng, name, sql_type):
    """An expression of one that has a type of TIMES, and its own type."""
    zone, unit = constant(rng.choice(ZONES), "text"), constant(rng.choice(UNITS), "text")
    other = "timestamptz" if sql_type == "timestamp" else "timestamp"
    cast = rng.choice([each for each in TIMES if each != sql_type])
    return rng.choice(
        [
            *[(f"{name}::{cast}", cast)] * 2,
            (f"({name} AT TIME ZONE {zone})", other),
            (f"({name} AT TIME ZONE interval '-02:30')", other),
            (f"date_trunc({unit}, {name})", "timestamptz" if sql_type == "date" else sql_type),
            (f"date_trunc({unit}, {name}, {zone})", "timestamptz"),
        ]
    )


def some_time(rng, last_id):
    kind = rng.random()
    if kind < 0.15:
        return rng.choice([*ODD_TIMES, None])
    if kind < 0.4:
        change = datetime.fromisoformat(rng.choice(CLOCK_CHANGES))
        return change + timedelta(minutes=30 * rng.randint(-12, 24))
    time = moment(rng, rng.randint(0, last_id))
    return rng.choice([time, time.date(), time.date().replace(day=1)])


def compared(rng, name, sql_type, draw):
    first, second, third = (constant(draw(), sql_type) for _ in range(3))
    operator = rng.choice(["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"])
    return rng.choice(
        [
            *[f"{name} {operator} {first}"] * 3,
            f"{first} {operator} {name}",
            f"{name} BETWEEN SYMMETRIC {first} AND {second}",
            f"{name} {rng.choice(['IN', 'NOT IN'])} ({first}, {second}, {third})",
        ]
    )


def condition(rng, last_id):
    kind = rng.random()
    if kind < 0.15:
        name = f"t.mood::{rng.choice(['text', 'varchar'])}"
        return compared(rng, name, "text", lambda: rng.choice([*MOODS, "", "Sad", None]))
    name, sql_type = rng.choice(
        [*[("t.created", "timestamptz")] * 2, ("t.stamp", "timestamp"), ("t.day", "date")]
    )
    for _ in range(rng.choice([0, 1, 1]) if kind < 0.3 else rng.choice([1, 1, 2, 3])):
        name, sql_type = converted_time(rng, name, sql_type)
    if kind < 0.3:
        name, sql_type = rng.choice(
            [(f"extract(year FROM {name})", "numeric"), (f"date_part('year', {name})", "float8")]
        )
        years = [year for year in YEARS if sql_type == "numeric" or year != "1e400"]
        return compared(rng, name, sql_type, lambda: rng.choice(years))
    sql_type = rng.choice([sql_type, sql_type, *TIMES])
    return compared(rng, name, sql_type, lambda: some_time(rng, last_id))
