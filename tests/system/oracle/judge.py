"""Runs a statement in a chosen way, and compares its rows with those of a sequential scan."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import psycopg
from psycopg.pq import ExecStatus, TransactionStatus

from tests.system.oracle.statement import with_literals, with_parameters, without_one
from tests.system.plans import PLANS, off

PARALLEL = {
    "parallel_setup_cost": 0,
    "parallel_tuple_cost": 0,
    "min_parallel_table_scan_size": 0,
    "min_parallel_index_scan_size": 0,
}
HAS_EQUALS = re.compile(rb"-0|-?\d+\.\d*0")


@dataclass(frozen=True)
class Way:
    """Settings, and how the statement is sent: as `text`, through a `cursor`, or prepared for a
    `generic` or a `custom` plan."""

    settings: tuple
    sending: str = "text"

    def script(self, sql, explain=False):
        commands = [f"SET LOCAL {name} = '{value}'" for name, value in self.settings]
        prefix = "EXPLAIN (COSTS OFF) " if explain else ""
        if self.sending in ("generic", "custom"):
            sql, values = with_parameters(sql)
            commands += [f"SET LOCAL plan_cache_mode = force_{self.sending}_plan", "DEALLOCATE ALL"]
            commands.append(f"PREPARE q AS {sql}")
            commands.append(f"{prefix}EXECUTE q" + (f"({', '.join(values)})" if values else ""))
        elif self.sending == "cursor":
            commands.append(f"{prefix}DECLARE c CURSOR FOR {with_literals(sql)}")
            commands += [] if explain else ["FETCH 1 FROM c", "FETCH 12 FROM c", "FETCH ALL FROM c"]
        else:
            commands.append(prefix + with_literals(sql))
        return ";\n".join(commands)

    def simpler(self):
        if self.sending != "text":
            yield replace(self, sending="text")
        yield from (replace(self, settings=rest) for rest in without_one(self.settings))


SEQUENTIAL = Way((*PLANS["sequential"].items(), ("work_mem", "64MB")))


def random_way(rng, plan, instruction_sets):
    """The plan is one of PLANS, or `cheapest`."""
    settings = PLANS.get(plan, {}) | {
        "winnow.simd": rng.choice(instruction_sets),
        "winnow.top_k_algorithm": rng.choice(["auto", "bmw", "maxscore", "exhaustive"]),
    }
    for chance, more in (
        (0.3, off("enable_sort")),
        (0.1, off("enable_hashagg")),
        (0.2, {"work_mem": "64kB"}),
        (0.2, off("enable_hashjoin", "enable_mergejoin")),
        (0.2, {"enable_partitionwise_aggregate": "on"}),
        (0.04, PARALLEL),
    ):
        if rng.random() < chance:
            settings |= more
    (sending,) = rng.choices(["text", "generic", "custom", "cursor"], [5, 4, 1, 2])
    return Way(tuple(settings.items()), sending)


def run(session, script):
    """The rows as the server prints them, so that every bit of a score is compared.

    Settings last until the script ends, and a transaction that is open survives an error. It calls
    libpq directly: a cursor's work on each SET's result takes longer than most statements.
    """
    connection = session.pgconn
    nested = connection.transaction_status != TransactionStatus.IDLE
    begin = "SAVEPOINT trial" if nested else "BEGIN"
    undo = "ROLLBACK TO trial; RELEASE trial" if nested else "ROLLBACK"
    connection.send_query(f"{begin};\n{script};\n{undo}".encode())
    rows, error = [], None
    while result := connection.get_result():
        if (status := result.status) == ExecStatus.TUPLES_OK:
            numbers = range(result.ntuples)
            columns = ([result.get_value(r, c) for r in numbers] for c in range(result.nfields))
            rows += zip(*columns, strict=True)
        elif status == ExecStatus.FATAL_ERROR:
            error = error or psycopg.errors.error_from_result(result)
    if error is None:
        return rows
    if not session.closed:
        session.execute(undo)
    raise error


def one_of_equals(row):
    def canonical(value):
        if value is None or not HAS_EQUALS.fullmatch(value):
            return value
        return b"0" if value == b"-0" else value.rstrip(b"0").rstrip(b".")

    return tuple(map(canonical, row))


def difference(statement, reference, rows):
    """Describes how `rows` are wrong, if they are. Tied rows may come in any order."""
    if statement.picks_among_equals:
        reference, rows = list(map(one_of_equals, reference)), list(map(one_of_equals, rows))
    due = reference[statement.offset :]
    if statement.limit is not None and not (statement.with_ties and statement.order):
        due = due[: statement.limit]
    unused = Counter(reference)
    for number, (row, expected) in enumerate(zip(rows, due, strict=False), start=1):
        ranked_row = (*row, expected[-1])
        if unused[ranked_row] == 0:
            return f"row {number} is {row}, but should be {expected[:-1]} or tie with it"
        unused[ranked_row] -= 1
    return None if len(rows) == len(due) else f"{len(rows)} rows, but should be {len(due)}"


class Refused(Exception):
    """The sequential scan found a value out of range, so there is nothing to compare."""


def reference_rows(session, statement):
    try:
        return run(session, SEQUENTIAL.script(statement.reference_sql()))
    except psycopg.Error as error:
        if not isinstance(error, psycopg.DataError):
            error.add_note(with_literals(statement.reference_sql()))
            raise
        raise Refused(f"{error}\n{with_literals(statement.sql())}") from error


def asks_to_run_again(fault):
    """Whether a connection has refused its first statement, as it may a rare one."""
    return bool(fault) and ("Run the statement again" in fault or "if it is run again" in fault)


def fault(session, statement, way, reference):
    try:
        return difference(statement, reference, run(session, way.script(statement.sql())))
    except psycopg.Error as error:
        return f"error {error.sqlstate}: {error}"


def plan_of(session, statement, way):
    return "\n".join(line.decode() for (line,) in run(session, way.script(statement.sql(), True)))


def reduced(session, statement, way):
    """The simplest statement and way that still go wrong."""
    for simpler, simpler_way in (
        *((each, way) for each in statement.simpler()),
        *((statement, each) for each in way.simpler()),
    ):
        try:
            if fault(session, simpler, simpler_way, reference_rows(session, simpler)):
                return reduced(session, simpler, simpler_way)
        except (Refused, psycopg.ProgrammingError):  # it may have lost the search that it scores
            continue
    return statement, way


def report(session, statement, way, found):
    if not session.closed:  # after a crash there is no server to ask
        statement, way = reduced(session, statement, way)
        found = fault(session, statement, way, reference_rows(session, statement)) or found
        if not found.startswith("error"):
            found += "\n" + plan_of(session, statement, way)
    return f"BEGIN;\n{way.script(statement.sql())};\n/* {found} */"
