"""Random tables, indexes and policies, and what happens to them, in a database and in the model."""

import itertools

from tests.system.oracle.model import analysis
from tests.system.oracle.model.conditions import BODY, DERIVED, OR, Search, column_filter
from tests.system.oracle.model.queries import Asks
from tests.system.oracle.model.tables import COLUMNS, LANGUAGES, Index, Table
from tests.system.oracle.statement import quote, with_literals

LAYOUTS = ("plain", "partial", "partitioned")


class Schema:
    """`history` is a psql script that rebuilds it."""

    def __init__(self, rng, cluster, db, layout):
        self.rng, self.cluster, self.db = rng, cluster, db
        self.history = ["CREATE EXTENSION IF NOT EXISTS pg_winnow;"]
        self.ids, self.names = itertools.count(1), {}
        self.execute("SET winnow.background_merge = off")  # a merge changes the scores
        analysis.Analyzer.learn(db)
        self.asks = Asks((None, "the", *(" ".join(rng.sample(analysis.WORDS, 2)) for _ in "ab")))
        self.execute("CREATE TABLE asks (words text)")
        self.execute(f"INSERT INTO asks VALUES ({'), ('.join(map(quote, self.asks.words))})")
        self.tables = [self._table("docs", layout), self._table("mail", rng.choice(LAYOUTS))]

    def execute(self, sql):
        self.history.append(f"{sql};")
        self.db.execute(sql)

    def age(self):
        """None of this may change which analyzer a row has."""
        for table in self.tables:
            events = [self._later_index, self._rename, self._rebuild, self._restore, self._update]
            for event in self.rng.choices(events, [4, 2, 2, 1, 2], k=3):
                event(table)
            self._insert(table, self.rng.choice([0, 4]))
            if self.rng.random() < 0.5:
                self._delete(table)
            table.forget_statistics()
        if self.rng.random() < 0.7:
            self.execute("ANALYZE docs, mail, asks")

    def _table(self, name, layout):
        rng = self.rng
        table = Table(name, self.cluster.installation.major >= 18 and rng.random() < 0.6)
        everything = list(itertools.product(LANGUAGES, (0, 1)))
        if layout == "partitioned":
            indexed = self._partitions(table)
        else:
            self._create(table, name)
            table.partitions = dict.fromkeys(everything, name)
            indexed = [name]
        self._insert(table, 30)
        agreeing = rng.random() < 0.6
        partial = rng.sample(LANGUAGES, rng.choice([2, 3])) if layout == "partial" else [None]
        for relation, only in itertools.product(indexed, partial):
            body = analysis.random_analyzer(rng)
            title = body if agreeing else analysis.random_analyzer(rng)
            filters = rng.choice([["tenant", "votes", "id"], ["tenant"], []])
            self._index(table, relation, {"title": title, "body": body}, filters, only)
        self._insert(table, 12)
        if rng.random() < 0.4:
            self._policy(table)
        return table

    def _create(self, table, name, partition_by=None):
        """Each relation has its own order of columns, and may have dropped one."""
        columns = [f"{column} {sql_type}" for column, sql_type in COLUMNS.items()]
        for column, text in DERIVED.items() if table.virtual_columns else ():
            expression = text.sql.replace("{0}.", "")
            columns.append(f"{column} text GENERATED ALWAYS AS ({expression}) VIRTUAL")
        columns.append("dropped text")
        self.rng.shuffle(columns)
        storage = self.rng.choice(["WITH (fillfactor = 40)"] * 2 + ["USING winnow_columnar"])
        tail = f"PARTITION BY {partition_by}" if partition_by else storage
        self.execute(f"CREATE TABLE {name} ({', '.join(columns)}) {tail}")
        self.execute(f"ALTER TABLE {name} DROP dropped")

    def _partitions(self, table):
        """Returns the relations that get an index each."""
        self._create(table, table.name, "LIST (lang)")
        indexed = []
        for lang in LANGUAGES:
            name = f"{table.name}_{lang}"
            divided = self.rng.random() < 0.3
            self._create(table, name, "LIST ((id % 2))" if divided else None)
            leaves = [f"{name}_{parity}" if divided else name for parity in (0, 1)]
            for parity, leaf in enumerate(leaves):
                table.partitions[lang, parity] = leaf
                if divided:
                    self._create(table, leaf)
                    self._attach(name, leaf, parity)
            self._attach(table.name, name, lang)
            indexed += leaves if divided and self.rng.random() < 0.5 else [name]
        return indexed if self.rng.random() < 0.75 else [table.name]

    def _attach(self, parent, name, value):
        self.execute(f"ALTER TABLE {parent} ATTACH PARTITION {name} FOR VALUES IN ({quote(value)})")

    def _index(self, table, relation, analyzers, filters, only=None):
        keys = [f"{column} winnow.text_ops({each.options})" for column, each in analyzers.items()]
        keys += filters
        self.rng.shuffle(keys)
        name = self._new_name()
        self.names[name] = name
        predicate = f" WHERE lang = '{only}'" if only else ""
        keys = ", ".join(keys)
        self.execute(f"CREATE INDEX {name} ON {relation} USING winnow ({keys}){predicate}")
        partitions = frozenset(p for p in table.partitions.values() if p.startswith(relation))
        table.indexes.append(Index(name, analyzers, partitions, only))

    def _new_name(self):
        return "ix_" + "".join(self.rng.choices("abcdefghijklmnopqrstuvwxyz", k=8))

    def _policy(self, table):
        name = table.name
        own = column_filter(name, "tenant", "{} = 1", lambda tenant: tenant == 1)
        table.policy = self.rng.choice(
            [
                own,
                column_filter(name, "tenant", "{} IN (SELECT 1 UNION SELECT 2)", bool),
                column_filter(name, "votes", "{} % 3 > 0", lambda votes: votes % 3 > 0),
                OR(own, Search(name, BODY, "|||", ("Leaking Haus",))),
            ]
        )
        self.execute(f"ALTER TABLE {name} ENABLE ROW LEVEL SECURITY")
        self.execute(f"CREATE POLICY p ON {name} USING ({with_literals(table.policy.sql())})")

    def _insert(self, table, count):
        rng, tuples = self.rng, []
        for number in itertools.islice(self.ids, count):
            lang = LANGUAGES[number % 3]
            texts = (analysis.random_text(rng) for _ in range(3))
            values = (number, lang, rng.randrange(3), rng.randrange(10), *texts)
            partition = table.partitions[lang, number % 2]
            table.rows.append(dict(zip(COLUMNS, values, strict=True), partition=partition))
            tuples.append(f"({', '.join(map(quote, values))})")
        if tuples:
            columns = ", ".join(COLUMNS)
            self.execute(f"INSERT INTO {table.name} ({columns}) VALUES {', '.join(tuples)}")

    def _later_index(self, table):
        """It differs from the others in its filters, or the parent's would adopt a partition's."""
        rng = self.rng
        if table.deleted:  # which the new index would not count
            self._merge(table)
        relation = rng.choice([table.name, rng.choice(sorted(table.partitions.values()))])
        columns = rng.choice([["body"], ["title"], ["title", "body"]])
        analyzers = dict.fromkeys(columns, analysis.random_analyzer(rng))
        only = rng.choice([None, None, None, *LANGUAGES[:1]])
        self._index(table, relation, analyzers, ["id"] * len(table.indexes), only)

    def _rename(self, table):
        first_name, name = self.rng.choice(table.indexes).name, self._new_name()
        self.execute(f"ALTER INDEX {self.names[first_name]} RENAME TO {name}")
        self.names[first_name] = name

    def _rebuild(self, table):
        self._merge(table)
        index = self.names[self.rng.choice(table.indexes).name]
        commands = [f"REINDEX INDEX {index}", f"REINDEX INDEX CONCURRENTLY {index}"]
        self.execute(self.rng.choice([*commands, f"VACUUM FULL {table.name}"]))

    def _restore(self, table):
        database = self.db.info.dbname
        dump = self.cluster.client("pg_dump", f"--table={table.name}*", database=database)
        self.execute(f"DROP TABLE {table.name}")
        self.cluster.client("psql", "-X", "--set=ON_ERROR_STOP=1", database=database, stdin=dump)
        self.history.append(f"{dump}RESET search_path; RESET row_security;")
        table.deleted.clear()

    def _update(self, table):
        """One of `note` is a HOT update in a heap."""
        column, text = self.rng.choice(["note", "note", "body"]), analysis.random_text(self.rng)
        votes = self.rng.randrange(10)
        self.execute(f"UPDATE {table.name} SET {column} = {quote(text)} WHERE votes = {votes}")
        for row in table.rows:
            if row["votes"] == votes:
                row[column] = text
        self._merge(table)

    def _delete(self, table):
        doomed = self.rng.sample(table.rows, 3)
        ids = ", ".join(str(row["id"]) for row in doomed)
        self.execute(f"DELETE FROM {table.name} WHERE id IN ({ids})")
        table.rows = [row for row in table.rows if row not in doomed]
        table.deleted += doomed

    def _merge(self, table):
        self.execute(f"VACUUM (INDEX_CLEANUP ON) {table.name}")
        leaves = ", ".join(f"'{name}'::regclass" for name in sorted({*table.partitions.values()}))
        self.execute(f"SELECT winnow.merge(indexrelid) FROM pg_index WHERE indrelid IN ({leaves})")
        table.deleted.clear()
