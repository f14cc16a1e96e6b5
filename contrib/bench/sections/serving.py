"""Searching away from the ideal: many clients, new connections, and little shared memory."""

import math
import re
import time
from dataclasses import replace
from statistics import median

from contrib.bench.corpus import LENGTH_SHARES, Query
from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.statements import GIN, TEXTSEARCH, WINNOW, WORKLOADS, Statement
from contrib.bench.timing import shared

# A workload, its nearest peer in PostgreSQL, and the margin sought with one client.
_RIVALS = (("top", TEXTSEARCH, 5), ("filtered_count", GIN, 50))
_CLIENTS = (2, 16)
_CONNECTIONS = 20
_BUFFERS_AN_INDEX = 16


def _scripts(run: Run, name: str, engine: str) -> list[str]:
    """pgbench's options for a script of each length of query, weighted by its share.

    pgbench draws only numbers, so the statement picks its words from an array.
    """
    statement, options = run.statement(name, engine), []
    for length in WORKLOADS[name].lengths:
        if not (words := [query.words for query in run.queries(length)]):
            continue
        array = f"('{{{','.join(words)}}}'::text[])"
        picking = replace(statement, sql=statement.sql.replace("$1", f"{array}[$1::int]"))
        if plan := run.timer.slow_plan(picking, Query("1", length)):
            run.section.slow_plans.append(plan)
        script = run.cluster.directory / f"{name}-{length}.sql"
        script.write_text(f"\\set n random(1, {len(words)})\n{picking.sql.replace('$1', ':n')}\n")
        options.append(f"--file={script}@{round(10 * LENGTH_SHARES[length])}")
    return options


def _statements_a_second(run: Run, scripts: list[str], clients: int) -> float:
    cap = run.options.cap_seconds  # pgbench counts time in whole seconds
    output = run.cluster.client(
        "pgbench",
        *("--no-vacuum", "--protocol=prepared", "--random-seed=1", "--jobs=2"),
        f"--client={clients}",
        f"--time={math.ceil(cap / 2)}" if cap >= 1 else "--transactions=3",
        *scripts,
        "options='-c max_parallel_workers_per_gather=0'",
    )
    return float(re.findall(r"^tps = ([\d.]+)", output, re.MULTILINE)[0])


def throughput(run: Run, out: Section) -> None:
    """Prepared statements a second from pgbench, which shares the server's cores."""
    rows: list[list[Cell]] = []
    for name, peer, target in _RIVALS:
        title, rates = WORKLOADS[name].title, {}
        for engine in (e for e in run.engines_for(name) if e in (WINNOW, peer)):
            scripts = _scripts(run, name, engine)
            rates[engine] = [_statements_a_second(run, scripts, clients) for clients in _CLIENTS]
            rows.append([title, engine, *rates[engine]])
        for at, clients in enumerate(_CLIENTS):
            margin = rates[WINNOW][at] / rates[peer][at] if peer in rates else None
            out.goal(f"{title}, {clients} clients: faster than {peer}", margin, "≥", target)
        few, many = rates[WINNOW]
        out.goal(f"{title}: rate with 16 clients, of that with 2", 100 * many / few, "≥", 90, "%")
    out.table(("a second", "engine", *(f"{clients} clients" for clients in _CLIENTS)), rows)


def _new_connection(run: Run, setup: str, statement: str) -> list[float]:
    """Milliseconds to connect and set up, then for a first and a second execution."""
    moments = [time.perf_counter()]
    with run.cluster.connect() as session:
        for text in (setup, statement, statement):
            if text:
                session.execute(text)
            moments.append(time.perf_counter())
    return [1000 * (moments[i + 1] - moments[i]) for i in range(3)]


def first_query(run: Run, out: Section) -> None:
    """A filtered top-10 on a new connection, and the same again, planned each time and timed at the
    client. pg_textsearch is preloaded, as it has to be. Figures are medians."""
    engines = [e for e in run.engines_for("filtered_top") if e in (WINNOW, TEXTSEARCH, GIN)]
    statements = {engine: run.statement("filtered_top", engine) for engine in engines}
    ways = {engine: ("", statement) for engine, statement in statements.items()}
    ways[f"{WINNOW}, library loaded on connecting"] = ("LOAD 'pg_winnow'", statements[WINNOW])
    ways["a row by its key, for scale"] = ("", Statement("", "SELECT text FROM items WHERE id = 1"))
    times: dict[str, list[list[float]]] = {label: [] for label in ways}
    for query in run.queries(1, 2)[:_CONNECTIONS]:
        for label, (setup, statement) in ways.items():
            text = statement.sql.replace("$1", f"'{query.words}'")
            times[label].append(_new_connection(run, setup, text))
    medians = {label: [median(ms) for ms in zip(*times[label], strict=True)] for label in ways}
    out.table(("ms", "connect", "first", "second"), ([k, *v] for k, v in medians.items()))
    for peer in (TEXTSEARCH, GIN):
        margin = medians[peer][1] / medians[WINNOW][1] if peer in medians else None
        out.goal(f"a connection's first query: faster than {peer}", margin, ">", 1)


def _share_missed(run: Run, statement: Statement, queries: list[Query]) -> float:
    with run.timer.prepared(statement):
        tops = [run.session.plan_nodes(run.timer.execution(query))[0] for query in queries]
    missed, hit = (sum(top[f"Shared {how} Blocks"] for top in tops) for how in ("Read", "Hit"))
    return float(100 * missed / (missed + hit))


def small_buffers(run: Run, out: Section) -> None:
    """Shared buffers hold a small part of the index. The operating system's cache is warm, so a
    miss costs a system call and a copy, and never waits for a disk."""
    sides = [(n, e) for n, peer, _ in _RIVALS for e in run.engines_for(n) if e in (WINNOW, peer)]
    ample = {side: run.timings(*side) for side in sides}
    kilobytes = max(1024, run.build().size // _BUFFERS_AN_INDEX >> 10)
    out.notes.append(f"`shared_buffers` is {kilobytes:,} kB.")
    small, missed = {}, {}
    with run.restarted({"shared_buffers": f"{kilobytes}kB"}):
        for name, engine in sides:
            statement, queries = run.statement(name, engine), run.queries(*WORKLOADS[name].lengths)
            small[name, engine] = run.timer.time(statement, queries)
            if engine == WINNOW:
                run.timer.check(statement, queries[:40])
                missed[name, engine] = _share_missed(run, statement, queries[:200])
    rows: list[list[Cell]] = []
    for name, peer, _ in _RIVALS:
        title, present = WORKLOADS[name].title, [side for side in sides if side[0] == name]
        means, slowdowns = {}, {}
        for side, timings in zip(present, shared(*map(small.__getitem__, present)), strict=True):
            engine = side[1]
            means[engine] = timings.mean()
            slowdowns[engine] = timings.mean() / ample[side].only(timings.micros).mean()
            rows.append([title, engine, len(timings.micros), means[engine], missed.get(side)])
        out.goal(f"{title} with few buffers: time with enough", slowdowns[WINNOW], "≤", 3)
        margin = means[peer] / means[WINNOW] if peer in means else None
        out.goal(f"{title} with few buffers: faster than {peer}", margin, ">", 1)
    out.table(("", "engine", "queries", "mean µs", "% of buffers missed"), rows)
