"""A random table with a random winnow index, and random writes to it."""

from tests.system.oracle import prose
from tests.system.oracle.columns import COLUMNS
from tests.system.oracle.statement import quote

ANALYZERS = (
    "(language='english')",
    "(language='english', positions=false)",
    "(language='english', stopwords='none', k1=0.9, b=0.4)",
    "(unaccent=true, b=1)",
    "(tokenizer='whitespace', k1=2, b=0)",
    "(tokenizer='code')",
    "",
)
NOTES = ("notes_0", "notes_1", "notes_2")
PARTIAL = "votes > 0"
COLOUR = "(attributes ->> 'colour')"
INDEX_NAME = "_title_"  # is in that of each partition's too, after the first column
INDEXES = f"pg_class WHERE relkind = 'i' AND relname ~ '{INDEX_NAME}'"


class Table:
    """`items`, with `others` and NOTES to join. `history` is a psql script that rebuilds them."""

    def __init__(self, rng, db, rows, layout):
        self.rng, self.db, self.layout = rng, db, layout
        self.history = ["CREATE EXTENSION IF NOT EXISTS pg_winnow;"]
        self.last_id = 0
        self.analyzers = {}  # the options, by table and column
        needed = ("topics", "details", *(("small", "mood") if layout == "policy" else ()))
        self.indexed = [
            column
            for column in COLUMNS
            if column.name != "unindexed"
            and (rows > 5000 or rng.random() < 0.9 or column.name in needed)
        ]
        self.execute("SET winnow.background_merge = off")  # a merge changes the scores
        self.execute("SET default_statistics_target = 10")
        self._create(rows)
        early = rows if rng.random() < 0.4 else rng.randrange(rows)
        self.insert(early)
        self._create_index()
        self.insert(rows - early)
        for name in NOTES:
            self._create_notes(name)
        self.execute(rng.choice(["ANALYZE", "VACUUM ANALYZE"]))

    def execute(self, sql, session=None):
        self.history.append(f"{sql};" if session is None else f"-- in another session: {sql};")
        (session or self.db).execute(sql)

    def insert(self, count, session=None):
        ids = range(self.last_id + 1, self.last_id + count + 1)
        self.last_id += count
        texts = ([prose.document(self.rng, row, length) for row in ids] for length in (2, 6))
        columns = (ids, *texts, *(column.values(self.rng, ids) for column in COLUMNS))
        printed = (["\\N" if value is None else str(value) for value in each] for each in columns)
        data = "".join("\t".join(row) + "\n" for row in zip(*printed, strict=True))
        with (session or self.db).cursor().copy("COPY items FROM STDIN") as copy:
            copy.write(data)
        self.history.append(f"COPY items FROM STDIN;\n{data}\\." if session is None else "-- COPY")

    def write(self):
        rng = self.rng
        kind = rng.randrange(6)
        if kind < 2:
            self.insert(rng.choice([1, 3, 40, 300]))
        elif kind == 2:
            self.execute(f"DELETE FROM items WHERE {self._some_rows()}")
        else:
            column = rng.choice(COLUMNS)
            change = rng.choice(
                [
                    "unindexed = unindexed + 1",  # a HOT update, where the page has room
                    f"body = {quote(prose.document(rng, 0, 6))}",
                    "body = title, title = body",
                    f"{column.name} = {quote(column.value(rng, self.last_id))}",
                ]
            )
            self.execute(f"UPDATE items SET {change} WHERE {self._some_rows()}")

    def write_and_roll_back(self):
        self.execute("BEGIN")
        self.write()
        self.execute("SAVEPOINT s")
        self.write()
        self.execute(self.rng.choice(["ROLLBACK", "ROLLBACK TO s; COMMIT"]))

    def maintain(self, alone):
        """With `alone`, no other session has a transaction open."""
        merge = f"SELECT winnow.merge(oid) FROM {INDEXES}"
        choices = ["VACUUM (INDEX_CLEANUP ON) items", "VACUUM items", merge]
        if alone and self.last_id < 5000:
            choices.append(self.rng.choice(["REINDEX TABLE items", "VACUUM FULL items"]))
        self.execute(self.rng.choice(choices))

    def verify(self):
        self.execute(f"SELECT winnow.verify(oid) FROM {INDEXES}")
        if self.layout == "columnar":
            self.execute("SELECT winnow.verify('items')")

    def _some_rows(self):
        first = self.rng.randint(1, self.last_id)
        return self.rng.choice(
            [
                f"id = {first}",
                f"id BETWEEN {first} AND {first + self.rng.randint(1, self.last_id // 12 + 1)}",
                f"id % {self.rng.choice([17, 101])} = {first % 17}",
            ]
        )

    def _create(self, rows):
        # A label that is added later has an OID out of order.
        self.execute("CREATE TYPE mood AS ENUM ('sad', 'glad', 'wild')")
        self.execute("ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'")
        columns = ", ".join(
            f"{c.name} {c.type}" + (f" COLLATE {c.collation}" if c.collation else "")
            for c in COLUMNS
        )
        table = f"CREATE TABLE items (id int PRIMARY KEY, title varchar, body text, {columns})"
        if self.layout == "partitioned":
            self.execute(f"{table} PARTITION BY RANGE (id)")
            self._create_partitions(rows)
        elif self.layout == "columnar":
            self.execute(f"{table} USING winnow_columnar")
        else:
            self.execute(f"{table} WITH (fillfactor = 90)")
        self.execute("CREATE VIEW items_view WITH (security_invoker) AS SELECT * FROM items")

        self.execute("CREATE TABLE others (n int, words text, votes int)")
        searches = [None, "", *(f"{prose.query_word(self.rng)} leak" for _ in range(2)), "karo"]
        others = (f"({n}, {quote(words)}, {n % 4})" for n, words in enumerate(searches))
        self.execute(f"INSERT INTO others VALUES {', '.join(others)}")
        if self.layout == "policy":
            self.execute("ALTER TABLE items ENABLE ROW LEVEL SECURITY")
            self.execute("CREATE POLICY p ON items USING (small > 0 OR mood = 'calm')")

    def _create_partitions(self, rows):
        bounds = ["MINVALUE", 0, rows // 4, rows // 2, "MAXVALUE"]
        nested = self.rng.random() < 0.5
        for n in range(4):
            values = f"FOR VALUES FROM ({bounds[n]}) TO ({bounds[n + 1]})"
            parts = "PARTITION BY RANGE (id)" if nested and n == 2 else ""
            self.execute(f"CREATE TABLE items_{n} PARTITION OF items {values} {parts}")
        if nested:
            middle = f"FOR VALUES FROM ({rows * 5 // 16}) TO ({rows * 7 // 16})"
            self.execute(f"CREATE TABLE items_middle PARTITION OF items_2 {middle}")
            self.execute("CREATE TABLE items_rest PARTITION OF items_2 DEFAULT")

    def _create_index(self):
        rng = self.rng
        body = rng.choice(ANALYZERS)
        title = rng.choice([body, body, rng.choice(ANALYZERS)])
        self._note_analyzers("items", title, body)
        keys = [f"{column.name} {column.operator_class}" for column in self.indexed]
        keys += ["id", f"body winnow.text_ops{body}", f"{COLOUR} winnow.keyword_ops"]
        rng.shuffle(keys)
        options = f"target_segment_count = {rng.choice([1, 2, 4, 7])}"
        if rng.random() < 0.3:
            options += f", partition_by = {rng.choice(['id', *self._partition_keys()])}"
        self.execute(f"SET maintenance_work_mem = '{rng.choice(['1MB', '64MB'])}'")
        index = f"(title winnow.text_ops{title}, {', '.join(keys)}) WITH ({options})"
        predicate = f" WHERE {PARTIAL}" if self.layout == "partial" else ""
        self.execute(f"CREATE INDEX ON items USING winnow {index}{predicate}")

    def _create_notes(self, name):
        """Its text columns are numbered as those of `items`, so that one can pass for another."""
        self.execute(f"CREATE TABLE {name} (id int, title text, body text)")
        texts = [quote(" ".join(self.rng.sample(prose.REAL, 6))) for _ in range(10)]
        rows = (f"({n}, {texts[n]}, {texts[n + 5]})" for n in range(5))
        self.execute(f"INSERT INTO {name} VALUES {', '.join(rows)}")
        title, body = self.rng.sample(ANALYZERS, 2)
        keys = f"title winnow.text_ops{title}, body winnow.text_ops{body}"
        self.execute(f"CREATE INDEX {name}_search ON {name} USING winnow ({keys})")
        self._note_analyzers(name, title, body)

    def _note_analyzers(self, name, title, body):
        self.analyzers |= {(name, "title"): title.strip("()"), (name, "body"): body.strip("()")}

    def _partition_keys(self):
        return [column.name for column in self.indexed if column.name in ("created", "votes")]
