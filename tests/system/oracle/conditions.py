"""Random searches and filters on the table `t`."""

from tests.system.oracle import conversions, prose
from tests.system.oracle.columns import ATTRIBUTES, EDGES, READERS, SCALARS, TAGS
from tests.system.oracle.statement import constant, quote
from tests.system.oracle.table import COLOUR

COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")


def text(value):
    return constant(value, "text")


def array(values, element_type):
    members = ("NULL" if value is None else f'"{value}"' for value in values)
    return constant("{" + ",".join(members) + "}", f"{element_type}[]")


def some_words(rng):
    count = rng.choice([1, 1, 1, 2, 2, 2, 3, 3, 4, 6, 12])
    return " ".join(prose.query_word(rng) for _ in range(count))


def phrase_words(rng):
    """Frequent words, or it would seldom match."""
    return " ".join(rng.choices(prose.VOCABULARY[:10], k=rng.choice([2, 2, 2, 3])))


def word_start(rng):
    word = prose.query_word(rng)
    return word[: rng.randint(1, len(word))]


def typo(rng):
    return prose.misspelt(rng, prose.query_word(rng))


def search_box(rng, depth=0):
    def part():
        word = prose.query_word(rng)
        forms = [word, word, f"-{word}", f'"{phrase_words(rng)}"', f"{word_start(rng)}*"]
        forms += [f"{typo(rng)}~", f"title:{word}", f'-"{phrase_words(rng)}"']
        forms += [f"NOT {word}", f'"{phrase_words(rng)[:-1]}*"']
        if rng.random() < 0.05:
            return rng.choice(['"', "(", ")", "OR", "-", "*"])
        if rng.random() < 0.15 and depth < 2:
            return f"{rng.choice(['', '-'])}({search_box(rng, depth + 1)})"
        return rng.choice(forms)

    rest = (rng.choice([" ", " OR "]) + part() for _ in range(rng.choice([0, 1, 1, 2, 3])))
    return part() + "".join(rest)


def built_query(rng, boosts=(0, 0.1, 2, 1000)):
    match rng.randrange(14):
        case 0:
            return f"winnow.match({text(some_words(rng))}, min_match => {rng.randint(1, 3)})"
        case 1:
            typed = text(f"{typo(rng)} {word_start(rng)}")
            flags = (f"{f} => {rng.random() < 0.6}" for f in ("require_all", "typos", "prefix"))
            return f"winnow.match({typed}, {', '.join(flags)})"
        case 2:
            return f"winnow.prefix({text(rng.choice(['', 'memory ']) + word_start(rng))})"
        case 3:
            return f"winnow.fuzzy({text(typo(rng))}, {rng.randint(0, 2)})"
        case 4:
            return f"winnow.phrase({text(phrase_words(rng))}, slop => {rng.choice([0, 1, 2, 9])})"
        case 5:
            first, second = rng.sample(prose.SYLLABLES, 2)
            patterns = [f"{first}.*", f"({first}|{second})+", f".*{second}", f"[a-m].{first}.?"]
            return f"winnow.regex({text(rng.choice(patterns))})"
        case 6:
            box = text(rng.choice(["", search_box(rng)]))
            options = [f"empty_matches_all => {rng.random() < 0.5}"]
            options += rng.sample(["typos => true", "prefix => true"], rng.randrange(3))
            return f"winnow.parse({box}, {', '.join(options)})"
        case 7:
            words = (
                *rng.sample(prose.VOCABULARY[:12], 2),
                prose.query_word(rng),
                phrase_words(rng),
            )
            equals = ", ".join(f"phrase({quote(word)})" for word in words)
            typed = (
                f"word({quote(typo(rng))}, typos => true), word({quote(words[0])}, prefix => true)"
            )
            query = rng.choice([f"and({typed})", f"phrase({quote(phrase_words(rng))})"])
            return f"{quote(f'synonyms({query}, or({equals}))')}::winnow.query"
        case 8:
            words = rng.choice([phrase_words(rng), " ".join(prose.words(rng, rng.randint(2, 3)))])
            return f"winnow.near({text(words)}, {rng.choice([0, 1, 2, 9, 100])})"
        case 9:
            return f"winnow.like_text({text(' '.join(prose.words(rng, rng.choice([2, 9, 90]))))})"
        case 10 | 11:
            parts = [built_query(rng, boosts[:3]), text(search_box(rng)), text(None)]
            parts = ", ".join(rng.sample(parts, rng.randint(1, 3)))
            without = f"winnow.none_of({text(prose.query_word(rng))})"
            forms = ["all_of({})", "any_of({})", "any_of({})", "none_of({})", "all_of({}, {})"]
            return "winnow." + rng.choice(forms).format(parts, without)
        case _:
            inner = built_query(rng, boosts[:3])  # their product has a limit
            return f"winnow.boost({inner}, {rng.choice(boosts)})"


def path_search(rng):
    box = f"{rng.choice(['title', 'parts.name', 'parts.name', 'parts'])}:({search_box(rng, 1)})"
    options = rng.sample(["typos => true", "prefix => true"], rng.choice([0, 0, 1, 2]))
    return f"t.details @@@ winnow.parse({', '.join([text(box), *options])})"


def search(rng):
    column = rng.choices(["t.body", "t.title", "t.topics", "t.details"], [12, 4, 2, 2])[0]
    kind = rng.random()
    if column == "t.details" and rng.random() < 0.6:
        return path_search(rng)
    if kind < 0.35:
        return f"{column} ||| {text(some_words(rng))}"
    if kind < 0.45:
        return f"{column} &&& {text(' '.join(prose.words(rng, rng.randint(1, 3))))}"
    if kind < 0.50:
        return f"{column} === {text(prose.query_word(rng))}"
    if kind < 0.58:
        return f"{column} ### {text(phrase_words(rng))}"
    if kind < 0.70:
        return f"{column} @@@ {text(search_box(rng))}"
    if kind < 0.85:
        return f"{column} @@@ {built_query(rng)}"
    if kind < 0.89:
        members = rng.choices([None, *(some_words(rng) for _ in range(4))], k=rng.randint(1, 3))
        return f"{column} {rng.choice(['|||', '&&&'])} ANY ({array(members, 'text')})"
    if kind < 0.90:
        return f"{column} ||| {text(rng.choice(['', 'the', '?']))}"
    weighted = f"winnow.weights({built_query(rng)}, ARRAY[3, 1])"
    return f"ARRAY[t.title, t.body] @@@ {rng.choice([text(search_box(rng)), weighted])}"


def operand(rng, table, column, sql_type=None):
    """A value to compare a column with, and its type, which may be another than the column's."""
    if sql_type is None:
        crossing = column.comparable and rng.random() < 0.3
        sql_type = rng.choice(column.comparable) if crossing else column.type
    if sql_type in EDGES and (sql_type != column.type or rng.random() < 0.1):
        return rng.choice(EDGES[sql_type]), sql_type
    if column.awkward and rng.random() < 0.25:
        return rng.choice(column.awkward), sql_type
    return None if rng.random() < 0.02 else column.usual(
        rng, rng.randint(0, table.last_id)
    ), sql_type


def scalar_filter(rng, table):
    column = rng.choice(SCALARS)
    name = f"t.{column.name}"
    value, sql_type = operand(rng, table, column)
    more = [operand(rng, table, column, sql_type)[0] for _ in range(rng.randint(1, 5))]
    first, second = constant(value, sql_type), constant(more[0], sql_type)
    kind = rng.random()
    if column.type == "bool" and kind < 0.7:
        tests = ["", " IS TRUE", " IS NOT TRUE", " IS FALSE", " IS NOT FALSE", " IS UNKNOWN"]
        return rng.choice(["", "NOT "]) + name + rng.choice(tests)
    if kind < 0.45:
        return f"{name} {rng.choice(COMPARISONS)} {first}"
    if kind < 0.55:
        return f"{first} {rng.choice(COMPARISONS)} {name}"
    if kind < 0.67:
        return f"{name} {rng.choice(['', 'NOT '])}BETWEEN SYMMETRIC {first} AND {second}"
    if kind < 0.75:
        members = ", ".join(constant(member, sql_type) for member in (value, *more))
        return f"{name} {rng.choice(['IN', 'NOT IN'])} ({members})"
    if kind < 0.86:
        members = array(rng.choice([more, more, more, [], [None, *more]]), sql_type)
        return f"{name} {rng.choice(['= ANY', '= ANY', '<> ALL', '< ANY', '>= ALL'])} ({members})"
    if kind < 0.90:
        return f"{name} IS {rng.choice(['', 'NOT '])}DISTINCT FROM {first}"
    return f"{name} IS {rng.choice(['', 'NOT '])}NULL"


def optional_filter(rng, table):
    """The ways to write one statement for filters that may or may not be set."""
    column = rng.choice(SCALARS)
    name, operator = f"t.{column.name}", rng.choice(COMPARISONS)
    value, other = (constant(*operand(rng, table, column, column.type)) for _ in range(2))
    maybe = rng.choice([value, constant(None, column.type)])
    switch = constant(rng.choice([True, False, None]), "bool")
    otherwise = rng.choice(["", "ELSE true", f"ELSE {scalar_filter(rng, table)}"])
    return rng.choice(
        [
            f"{name} {operator} coalesce({maybe}, {name})",
            f"coalesce({name}, {other}) {operator} {maybe}",
            f"coalesce({name} {operator} {maybe}, {rng.random() < 0.5})",
            f"CASE WHEN {switch} THEN {name} {operator} {value} {otherwise} END",
            f"CASE WHEN {maybe} IS NULL THEN true WHEN {switch} THEN {name} = {maybe} END",
        ]
    )


def listed_by_subquery(rng):
    """The list may be empty, or have a NULL."""
    name, member = rng.choice(
        [("t.votes", "votes"), ("t.small", "nullif(votes, 2)"), ("t.label", "'k' || n")]
    )
    members = f"SELECT {member} FROM others WHERE n < {constant(rng.randrange(6), 'int4')}"
    return f"{name} {rng.choice(['IN', 'NOT IN', '< ANY'])} ({members})"


def row_filter(rng, table):
    kind = rng.random()
    if kind < 0.07:
        return optional_filter(rng, table)
    if kind < 0.10:
        return listed_by_subquery(rng)
    if kind < 0.16:
        return conversions.condition(rng, table.last_id)
    if kind < 0.76:
        return scalar_filter(rng, table)
    if kind < 0.84:
        column = rng.choice([TAGS, READERS])
        members = constant(column.usual(rng, 0), column.type)
        return f"t.{column.name} {rng.choice(['@>', '&&', '&&', '<@'])} {members}"
    if kind < 0.89:
        return f"t.attributes @> {constant(ATTRIBUTES.usual(rng, 0), 'jsonb')}"
    return rng.choice(
        [
            f"t.attributes ? {text(rng.choice(['colour', 'a', 'red', '']))}",
            f"t.attributes ?| {array(['size', 'a'], 'text')}",
            f"{COLOUR} = {text('red')}",
            f"{text('a')} = ANY (t.tags)",
            f"{constant(rng.choice([1, None]), rng.choice(['int2', 'int8']))} = ANY (t.readers)",
            f"t.{rng.choice(['body', 'tags', 'attributes'])} IS {rng.choice(['', 'NOT '])}NULL",
            f't.source {rng.choice(COMPARISONS)} {quote("git")} COLLATE "en-x-icu"',
            f"t.id {rng.choice(COMPARISONS)} {constant(rng.randint(0, table.last_id), 'int4')}",
            "t.votes > t.small",
            "t.votes > (SELECT max(votes) FROM others)",
        ]
    )


def tree(rng, table, depth, searches=0.25):
    if depth == 0 or rng.random() < 0.5:
        return search(rng) if rng.random() < searches else row_filter(rng, table)
    operator = rng.choice(["AND", "OR", "OR", "NOT"])
    count = 1 if operator == "NOT" else rng.randint(2, 3)
    return (operator, *(tree(rng, table, depth - 1, searches) for _ in range(count)))


def searching(rng, table):
    """A condition with a search that is not negated, so that its rows have scores."""
    kind = rng.random()
    if kind < 0.3:
        return search(rng)
    if kind < 0.8:
        return ("AND", search(rng), tree(rng, table, 2))
    if kind < 0.9:
        return ("OR", search(rng), tree(rng, table, 2, searches=0.6))
    return ("AND", ("OR", search(rng), search(rng)), tree(rng, table, 1))
