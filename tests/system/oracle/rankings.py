"""Statements that rank by more than the score, page by it, or lock the rows that they rank."""

from dataclasses import replace

from tests.system.oracle import conditions
from tests.system.oracle.statement import SCORE, Statement, constant

NOW = "timestamptz '2023-06-01'"


def number(rng):
    value = rng.choice([0, 1, 2, 2, 3, 10, -1])
    if rng.random() < 0.5:
        return constant(value, "int4")
    return constant(value + rng.choice([0, 0.25, 0.1]), rng.choice(["numeric", "float8", "real"]))


def age(rng):
    """None fails on a finite time."""
    time = rng.choice(["t.created", "t.created", "t.stamp", "t.day"])
    return rng.choice(
        [
            f"extract(epoch FROM {NOW} - {time}) / 86400",
            f"date_part('epoch', {constant('2023-06-01', 'timestamptz')} - {time}) / 31557600",
            f"extract(epoch FROM {time}) / 1e9",
            f"extract(day FROM {NOW} - {time})",
            f"(date '2023-06-01' - {time}::date)",
            f"extract(year FROM {time}) - 2000",
            f"extract(year FROM age({NOW}, {time}))",
            f"extract(epoch FROM age({NOW}, {time} AT TIME ZONE 'UTC')) / 86400",
        ]
    )


def category(rng):
    span = constant(rng.choice(["7 days", "14 months", "9000 hours"]), "interval")
    word = constant(rng.choice(["git", "mail", "absent", "zzz", "", None]), "text")
    return rng.choice(
        [
            f"t.source {rng.choice(['=', '=', '<>', '>'])} {word}",
            f"{word} = t.label",
            f"t.source IN ('wiki', {word})",
            f"t.source = ANY ({constant('{git,apple}', 'text[]')})",
            f't.source COLLATE "C" <= {word}',
            f"t.mood = {constant(rng.choice(['calm', 'sad']), 'mood')}",
            f"t.token < {constant(f'{rng.randrange(256):02x}' + '0' * 30, 'uuid')}",
            f"t.flag{rng.choice(['', ' IS NOT TRUE', ' IS FALSE', ' IS UNKNOWN'])}",
            f"t.votes {rng.choice(['<', '<=', '=', '<>', '>=', '>'])} {number(rng)}",
            "t.small NOT IN (1, 2)",
            "(t.weight > 5 OR t.price IS NULL)",
            "(t.votes BETWEEN 2 AND 20 AND NOT t.flag)",
            f"(t.votes, t.small) >= ({number(rng)}, 2)",
            f"t.created > {NOW} - {span}",
            f"t.day + {span} < {NOW}",
            f"{NOW} - t.stamp < {span}",
        ]
    )


def factor(rng, depth, awkward):
    """With `awkward`, it may fail on some rows."""
    if depth == 0:
        usual = ["t.votes", "t.votes", "t.weight", "t.small::int", "t.flag::int", number(rng)]
        odd = ["t.price", "t.ratio", "t.big", "t.small", f"({age(rng)})", f"({age(rng)})"]
        return rng.choice(usual + odd * awkward)
    a, b = (factor(rng, rng.randrange(depth), awkward) for _ in range(2))
    safe = [
        f"({a} {rng.choice('+-')} {b})",
        f"({a}::float8 * {b})",
        f"-({a})",
        f"ln(2 + abs({a}))",
        f"log(1 + abs({a}::numeric))",
        f"sqrt(greatest({a}, 0))",
        f"least({a}, {b})",
        f"coalesce({a}, {b})",
        f"({a} / nullif({b}, 0))",
        f"power(0.5, least(abs({a}) / 90, 200))",
        f"exp(-least(({a} / 50.0) ^ 2, 30))",
        f"{rng.choice(['floor', 'ceil', 'round', 'trunc'])}({a} / 3.0)",
        f"round({a}::numeric / 7, 1)",
        f"CASE WHEN {category(rng)} THEN {a} ELSE {b} END",
        f"CASE WHEN {category(rng)} THEN 3 WHEN {category(rng)} THEN {a} END",
        f"CASE t.source WHEN 'git' THEN {a} WHEN 'mail' THEN 0.5 ELSE 1 END",
        f"CASE WHEN t.votes > 0 THEN ln(t.votes) ELSE {a} END",
        f"CASE WHEN t.votes <= 0 THEN {a} ELSE 1.0 / t.votes END",
    ]
    risky = [
        f"ln({a})",
        f"sqrt({a})",
        f"({a} / {b})",
        f"({a} * {b})",
        f"({a})::int2",
        f"({a})::real",
    ]
    return rng.choice(safe + risky * awkward)


def boost(rng, awkward=False):
    a, b = (factor(rng, rng.randrange(3), awkward) for _ in range(2))
    return rng.choice(
        [
            *[f"{SCORE} * {a}"] * 3,
            f"{SCORE} {rng.choice('+-')} {a}",
            f"{SCORE} / (1 + abs({a}))",
            f"0.7 * {SCORE} * {a} + 0.3 * {b}",
            f"ln(1 + {SCORE}) + {a}",
            f"{SCORE}::numeric * {a}::numeric",
            f"CASE WHEN {category(rng)} THEN {SCORE} * 2 ELSE {SCORE} END",
            f"t.votes + {a}",
        ]
    )


def direction(rng):
    return rng.choice([" DESC", *[" DESC NULLS LAST"] * 3, "", " NULLS FIRST"])


def searching(rng, table):
    condition = conditions.searching(rng, table)
    return ("AND", condition, "t.votes > 2") if table.layout == "partial" else condition


def boosted_by_fields(rng, table):
    key = boost(rng)
    statement = Statement(
        ("t.id", key),
        searching(rng, table),
        order=(key + direction(rng), *["t.id"] * (rng.random() < 0.3)),
        limit=rng.choice([1, 10, 10, 150]),
        offset=rng.choice([0, 0, 12]),
    )
    match rng.randrange(4):
        case 0:
            return replace(statement, where=("AND", statement.where, "t.unindexed < 3"))
        case 1:
            join = rng.choice(["JOIN", "LEFT JOIN"])
            return replace(statement, source=f"items t {join} others o ON o.votes = t.votes")
    return statement


def page_by_score(rng, table):
    key = rng.choice([SCORE, SCORE, SCORE, boost(rng)])
    tie = rng.choice(["t.id", "t.votes", "t.big"])
    score = rng.choice([0, 0.25, 0.5, 1, 1.5, 3, 3, None, "NaN"])
    score, row = constant(score, rng.choice(["real", "float8"])), constant(rng.randrange(9), "int4")
    after = rng.choice(
        [
            f"({key}, {tie}) {rng.choice(['<', '<='])} ({score}, {row})",
            f"({key} < {score} OR ({key} = {score} AND {tie} < {row}))",
            f"({score} IS NULL OR ({score}, {row}) > ({key}, {tie}))",
            f"{key} {rng.choice(['<', '<=', '>', '>='])} {score}",
        ]
    )
    order = (f"{key} DESC", f"{tie} DESC")
    return Statement(("t.id", key), ("AND", searching(rng, table), after), order=order, limit=10)


def locked_ranking(rng, table):
    statement = rng.choice([boosted_by_fields, page_by_score])(rng, table)
    locking = rng.choice([" FOR UPDATE OF t", " FOR SHARE OF t SKIP LOCKED"])
    return replace(statement, locking=locking, limit=10)


def looked_up(rng, table):
    """The primary key's B-tree finds the rows, for one range or for each row of another table."""
    first = rng.randint(0, table.last_id)
    some = {rng.randint(0, table.last_id) for _ in range(40)}
    ids = rng.choice(
        [
            f"t.id BETWEEN {constant(first, 'int4')} AND {first + rng.choice([0, 30, 9000])}",
            f"(t.id < 20 OR t.id > {table.last_id - 20})",
            f"t.id = ANY ({constant(some, 'int4[]')})",
        ]
    )
    condition = searching(rng, table)
    order = rng.choice([(f"{SCORE} DESC",), (boost(rng) + " DESC",), ("t.created",), ("t.id",)])
    statement = Statement(("t.id", SCORE), ("AND", condition, ids), order=order, limit=25)
    if rng.random() < 0.5:
        return statement
    source = f"others o JOIN items t ON t.id BETWEEN o.n * 9 AND o.n * 11 + {first % 50}"
    return replace(statement, outputs=("o.n", "t.id", SCORE), source=source, where=condition)


def ranked_by_joined_words(rng, table):
    matches = f"t.body {rng.choice(['|||', '&&&', '@@@'])} o.words"
    matches += rng.choice(["", " AND t.unindexed > o.votes", f" AND {SCORE} < 2", " AND t.id < 99"])
    if table.layout == "partial":
        matches += " AND t.votes > 2"
    source = f"others o {rng.choice(['JOIN', 'JOIN', 'JOIN', 'LEFT JOIN'])} items t ON {matches}"
    source += rng.choice(
        ["", "", " JOIN others p ON p.n = t.small", " LEFT JOIN others p USING (n)"]
    )
    best = f"{SCORE} DESC"
    order = rng.choice([(best,), (best,), (best, "t.id"), ("o.n DESC", best), (SCORE,)])
    return Statement(
        ("o.n", "t.id", SCORE),
        "true",
        source,
        order=order,
        limit=rng.choice([1, 10, 10, 150]),
        offset=rng.choice([0, 0, 12]),
        with_ties=rng.random() < 0.2,
    )


SHAPES = {
    boosted_by_fields: 3,
    page_by_score: 2,
    locked_ranking: 1,
    looked_up: 2,
    ranked_by_joined_words: 1,
}
