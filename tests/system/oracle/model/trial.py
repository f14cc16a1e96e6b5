"""Runs random statements on a random schema in several ways, and holds them against the model."""

import random
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import psycopg

from tests.system.oracle import judge, spellings
from tests.system.oracle.model.generator import Generator
from tests.system.oracle.model.relations import Definitions
from tests.system.oracle.model.schema import LAYOUTS, Schema
from tests.system.plans import PLANS

ROLE = "modelled_reader"
SETUP = f"SET winnow.background_merge = off; SET ROLE {ROLE}"
CRASH = "error: the server closed the connection"


def fault(session, query, script, expected):
    try:
        return query.difference(expected, judge.run(session, script))
    except psycopg.Error as error:
        return CRASH if session.closed else f"error {error.sqlstate}: {error}"


class Trial:
    def __init__(self, seed, cluster, db):
        self.rng = random.Random(f"model {seed}")
        self.schema = Schema(self.rng, cluster, db, LAYOUTS[seed % len(LAYOUTS)])
        self.cluster, self.db = cluster, db
        self.had_rows = []
        db.execute(spellings.FUNCTIONS)

    def connect(self, loaded=True):
        session = self.cluster.connect(self.db.info.dbname)
        session.execute("LOAD 'pg_winnow';" * loaded + SETUP)
        return closing(session)

    @contextmanager
    def statement(self):
        """A query, its SQL, and the commands that made its views, which last for the block."""
        query, definitions = Generator(self.rng, self.schema).query(), Definitions()
        query = replace(query, spelling=len(self.had_rows))
        sql = query.sql(definitions)
        views = "".join(f"{view};\n" for view in definitions.views.values())
        self.db.execute(views)
        yield query, sql, views
        if views:
            with suppress(psycopg.OperationalError):  # the server may have crashed
                self.db.execute(f"DROP VIEW {', '.join(definitions.views)}")

    def faults(self, count):
        """Yields a psql script for each statement that goes wrong, until one is a crash."""
        with self.connect() as session:
            for _ in range(count):
                with self.statement() as (query, sql, views):
                    found, script = self._first_fault(session, query, sql)
                if found:
                    yield f"{views}{script};\n/* {found} */"
                if found == CRASH:
                    return

    def _first_fault(self, session, query, sql):
        expected = query.rows()
        self.had_rows.append(bool(expected))
        for _ in range(2):
            script = self._script(sql)
            if found := fault(session, query, script, expected):
                return found, f"LOAD 'pg_winnow'; {SETUP};\nBEGIN;\n{script}"
        script = self._script(sql)
        with self.connect(loaded=False) as fresh:
            found = fault(fresh, query, script, expected)
            rare = not query.is_plain or query.scores_one_search_beside_another
            rare |= query.is_planned_too_early
            if rare and judge.asks_to_run_again(found):
                found = fault(fresh, query, script, expected)
        return found, f"\\connect\n{SETUP};\nBEGIN;\n{script}"

    def _script(self, sql):
        plan = self.rng.choice([*PLANS, "cheapest"])
        return judge.random_way(self.rng, plan, ["auto"]).script(sql)
