"""Statements as applications write them, each against a simple or a rewritten one."""

import math
from collections.abc import Sequence
from dataclasses import replace

from psycopg.errors import QueryCanceled

from contrib.bench.corpus import Query
from contrib.bench.report import Cell, Section
from contrib.bench.run import Run
from contrib.bench.shapes import SCHEMAS, SEARCH_PATH, load_schemas, own_queries, with_parameters
from contrib.bench.shapes.shape import Schema, Shape
from contrib.bench.timing import Timer, Timings, shared

_CAP_SECONDS = 1
_TIMEOUT_SECONDS = 20
_FEW_QUERIES = 4


def _check(run: Run, timer: Timer, shape: Shape, queries: Sequence[Query]) -> None:
    statement = shape.statement()
    references = [replace(statement, settings={**shape.settings, "winnow.enable_pushdown": "off"})]
    if shape.baseline.same_answer:
        references.append(shape.baseline_statement())
    with run.session.transaction():  # so that now() stands still
        for reference in references:
            timer.compare(statement, reference, queries[:_FEW_QUERIES], _CAP_SECONDS / 4)


def _measure(run: Run, out: Section, timer: Timer, schema: Schema) -> None:
    queries = own_queries(run.session, schema) or run.queries(1, 2)
    baselines: dict[str, Timings] = {}
    rows: list[list[Cell]] = []
    for shape in schema.shapes:
        baseline, name = shape.baseline, f"{schema.name}, {shape.title}"
        if baseline.sql not in baselines:
            baselines[baseline.sql] = timer.time(shape.baseline_statement(), queries)
        theirs = baselines[baseline.sql]
        asked = with_parameters(run.session, shape, list(theirs.micros))
        try:
            _check(run, timer, shape, asked)
            ours, theirs = shared(timer.time(shape.statement(), asked), theirs)
        except QueryCanceled:
            out.notes.append(f"{name}: cancelled after {_TIMEOUT_SECONDS} s.")
            out.goal(name, math.inf, "≤", shape.factor)
            continue
        keys = None
        if shape.keys:
            keys = timer.time(shape.keys_statement(), queries[:_FEW_QUERIES]).mean()
            allowed = keys + shape.factor * theirs.mean()
            against = f"the keys plus {shape.factor:g}× {baseline.title}"
            out.goal(f"{name}: of {against}", ours.mean() / allowed, "≤", 1)
        else:
            out.goal(f"{name}: of {baseline.title}", ours.mean() / theirs.mean(), "≤", shape.factor)
        figures = (len(ours.micros), ours.mean(), ours.mean_planning())
        rows.append([shape.title, *figures, baseline.title, theirs.mean(), keys])
    out.table(
        (f"{schema.name}, µs", "queries", "mean", "planning", "against", "mean", "keys"), rows
    )


def shapes(run: Run, out: Section) -> None:
    """Joins, groups and boosts as applications write them, for one- and two-word queries. Each is
    held against a plain search, or against the same statement rewritten by hand."""
    run.scratch_table(run.rows, indexed=False)
    timer = Timer(run.session, min(run.options.cap_seconds, _CAP_SECONDS))
    with run.session.settings(SEARCH_PATH):
        loaded = load_schemas(run.session, run.options.data)
        out.notes += [f"The data folder has no {s.name}." for s in SCHEMAS if s not in loaded]
        with run.session.settings({"statement_timeout": f"{_TIMEOUT_SECONDS}s"}):
            for schema in loaded:
                _measure(run, out, timer, schema)
