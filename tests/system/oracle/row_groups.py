"""Random pages and counts that make one group of each item, as an ORM does after a join."""

from tests.system.oracle import groups, joined_totals, shapes
from tests.system.oracle.statement import SCORE, Statement, render

OWN_VALUES = ("t.title", "t.votes", "t.created", "t.small + 1", "winnow.snippet(t.body)")


def draw_keys(rng, table, scored):
    """A join, and keys that mostly make one group of each item."""
    source, where, aliases = joined_totals.draw_join(rng, table, scored)
    own = OWN_VALUES if scored else OWN_VALUES[:-1]
    keys = ["t.id", *[SCORE] * (scored and rng.random() < 0.7), *rng.sample(own, rng.randrange(3))]
    if aliases and rng.random() < 0.2:
        keys.append(joined_totals.KEYS[rng.choice(aliases)][0])
    if rng.random() < 0.1:
        keys[0] = "t.id / 3"
    rng.shuffle(keys)
    return source, where, aliases, keys


def totals(rng, aliases):
    key = joined_totals.KEYS[rng.choice(aliases)][0] if aliases else "t.small"
    calls = ["count(*)", f"count(DISTINCT {key})", f"array_agg({key} ORDER BY {key} DESC)"]
    return rng.sample(calls, rng.randrange(3)), rng.choice(["", "", "", " HAVING count(*) > 1"])


def item_groups(rng, table):
    source, where, aliases, keys = draw_keys(rng, table, True)
    calls, having = totals(rng, aliases)
    first = rng.choice([f"{SCORE} DESC", f"{groups.ranking(rng)} DESC", shapes.sort_key(rng)])
    order = [first] * ("t.id" in keys)
    order += [shapes.sort_key(rng, each) for each in rng.sample(keys + calls, 1)]
    grouping = f" GROUP BY {', '.join(keys)}{having}"
    statement = Statement((*keys, *calls), where, source, grouping, tuple(order))
    return groups.first_rows(rng, statement)


def item_distinct(rng, table):
    source, where, _, keys = draw_keys(rng, table, True)
    first = SCORE if SCORE in keys else rng.choice(keys)
    order = (f"{first} DESC", *[shapes.sort_key(rng, rng.choice(keys))] * rng.randrange(2))
    statement = Statement(tuple(keys), where, source, order=order, distinct=True)
    return groups.first_rows(rng, statement)


def item_count(rng, table):
    source, where, aliases, keys = draw_keys(rng, table, rng.random() < 0.7)
    rows, listed = f"FROM {source} WHERE {render(where)}", ", ".join(keys)
    calls, having = totals(rng, aliases)
    outputs = ", ".join(calls + rng.sample(keys, rng.randrange(2)))
    inner = rng.choice([f"DISTINCT {listed} {rows}", f"{outputs} {rows} GROUP BY {listed}{having}"])
    if rng.random() < 0.2:
        return Statement(("count(*)",), "true", "page", opening=f"WITH page AS (SELECT {inner}) ")
    return Statement(("count(*)",), "true", f"(SELECT {inner}) page")


SIGNS = SORTED, FIRST, TOTAL = "GroupAggregate", "(Winnow Groups)", joined_totals.TOTAL
shapes.SHAPES |= {item_groups: (1, SORTED), item_distinct: (1, FIRST), item_count: (1, TOTAL)}
