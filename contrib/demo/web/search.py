"""The SQL of a search page: one statement for the hits, and one for the total and every facet.

What a visitor sends is always a bound parameter. Only the names in the Layout enter the SQL.
"""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.sql import Identifier

PAGE_SIZE = 10
FACET_SIZE = 8
MOST_BARS = 100
UNITS = ("minute", "hour", "day", "week", "month", "year", "decade", "century", "millennium")

AS_TYPED = "winnow.match(%(box)s,\n    require_all => true, prefix => true)"
WITH_TYPOS = "winnow.match(%(box)s,\n    require_all => true, prefix => true, typos => true)"
WITH_SYNTAX = "winnow.parse(%(box)s,\n    empty_matches_all => true)"
SYNTAX = re.compile(r'^\s*$|["“”()*~:]|(^|\s)-|\b(OR|AND)\b')


@dataclass(frozen=True)
class Layout:
    """What the page shows. The table's winnow index has the texts, the facets and the time."""

    table: str
    texts: list[str]
    heading: str | None = None
    details: list[str] = field(default_factory=list)
    facets: list[str] = field(default_factory=list)
    arrays: list[str] = field(default_factory=list)  # the facets that are text[]
    time: str | None = None


@dataclass(frozen=True)
class Request:
    box: str = ""
    ticked: list[list[str | None]] = field(default_factory=list)  # for each facet
    period: str | None = None  # the start of a bar of the histogram
    newest: bool = False
    page: int = 0


def _filter(filters: dict[str, str], without: str | None = None) -> str:
    """A facet ignores its own ticks, so that it goes on offering its other values."""
    others = [condition for column, condition in filters.items() if column != without]
    return "\n    FILTER (WHERE " + "\n      AND ".join(others) + ")" if others else ""


def _label(value: object) -> str | None:
    """As text, because JavaScript would round a large number."""
    return value if value is None or isinstance(value, str) else json.dumps(value)


class Search:
    def __init__(self, connection: psycopg.Connection[Any], layout: Layout) -> None:
        self._connection, self._layout = connection, layout
        self._turn = threading.Lock()  # so that a statement's time includes no waiting
        connection.execute("SET default_transaction_read_only = on")
        connection.execute("SET statement_timeout = '30s'")
        # A tiny table might be sorted instead, and ties could then repeat from page to page.
        connection.execute("SET enable_sort = off")
        self._table = self._name(layout.table)
        self._unit, self._periods = self._axis(layout.time) if layout.time else ("", [])

    def describe(self) -> dict[str, Any]:
        return vars(self._layout) | {"unit": self._unit, "periods": self._periods}

    def answer(self, request: Request) -> dict[str, Any]:
        if SYNTAX.search(request.box):
            return self._answer(request, WITH_SYNTAX)
        answer = self._answer(request, AS_TYPED)
        return answer if answer["matches"] else self._answer(request, WITH_TYPOS)

    def _name(self, name: str) -> str:
        """Quoted for PostgreSQL, and for psycopg, which would take a % for a parameter."""
        return Identifier(name).as_string(self._connection).replace("%", "%%")

    def _axis(self, column: str) -> tuple[str, list[str]]:
        """The finest unit in which the histogram has few enough bars, and where each starts."""
        name = self._name(column)
        statement = f"""
            SELECT to_jsonb(generate_series(date_trunc(%(unit)s, first), last, %(step)s::interval))
            FROM (SELECT min({name}), max({name}) FROM {self._table}) AS span (first, last)
            LIMIT {MOST_BARS + 1}"""
        for unit in UNITS:
            rows = self._connection.execute(statement, {"unit": unit, "step": f"1 {unit}"})
            if len(periods := [start for (start,) in rows]) <= MOST_BARS:
                break
        return unit, periods

    def _filters(self, request: Request) -> dict[str, str]:
        filters = {}
        for i, (column, ticked) in enumerate(
            zip(self._layout.facets, request.ticked, strict=False)
        ):
            name, values = self._name(column), f"%(ticked{i})s"
            if column in self._layout.arrays and ticked:
                filters[column] = f"{name} && {values}"
            elif None in ticked:
                filters[column] = f"({name} = ANY ({values}) OR {name} IS NULL)"
            elif ticked:
                filters[column] = f"{name} = ANY ({values})"
        if self._layout.time and request.period:
            name, start = self._name(self._layout.time), "%(period)s::timestamptz"
            end = f"{start} + interval '1 {self._unit}'"
            filters[self._layout.time] = f"{name} >= {start} AND {name} < {end}"
        return filters

    def _select(self, columns: list[str], conditions: list[str]) -> str:
        selected, where = ",\n  ".join(columns), "\n  AND ".join(conditions)
        return f"SELECT {selected}\nFROM {self._table}\nWHERE {where}"

    def _hits(self, request: Request, search: str, filters: dict[str, str]) -> str:
        layout = self._layout
        columns = [f"winnow.snippet({self._name(layout.heading)})" if layout.heading else "NULL"]
        for column in layout.texts:
            if column != layout.heading:
                columns.append(f"winnow.snippet({self._name(column)}, max_chars => 220)")
        columns += [f"left({self._name(column)}::text, 60)" for column in layout.details]
        order = f"winnow.score({self._name(layout.texts[0])}) DESC"
        if layout.time and (request.newest or not request.box.strip()):
            order = f"{self._table}.{self._name(layout.time)} DESC NULLS LAST"
        paging = f"\nORDER BY {order}\nLIMIT {PAGE_SIZE} OFFSET %(offset)s"
        return self._select(columns, [search, *filters.values()]) + paging

    def _counts(self, search: str, filters: dict[str, str]) -> str:
        counts = ["count(*)", f"count(*){_filter(filters)}"]
        for column in self._layout.facets:
            facet = f"winnow.facet({self._name(column)}, {FACET_SIZE})"
            counts.append(facet + _filter(filters, without=column))
        if self._layout.time:
            bucket = f"date_trunc('{self._unit}', {self._name(self._layout.time)})"
            facet = f"winnow.facet({bucket}, {MOST_BARS + 1})"  # the NULLs are one more
            counts.append(facet + _filter(filters, without=self._layout.time))
        return self._select(counts, [search])

    def _run(self, statement: str, parameters: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """The rows, and the statement for display, with its values written in."""
        with self._turn:
            started = time.perf_counter()
            cursor = self._connection.execute(statement, parameters)
            milliseconds = 1000 * (time.perf_counter() - started)
        shown = psycopg.ClientCursor(self._connection).mogrify(statement, parameters)
        return cursor.fetchall(), {"sql": shown, "milliseconds": milliseconds}

    def _answer(self, request: Request, query: str) -> dict[str, Any]:
        search = f"ARRAY[{', '.join(map(self._name, self._layout.texts))}]\n  @@@ {query}"
        filters = self._filters(request)
        parameters = vars(request) | {"offset": PAGE_SIZE * int(request.page)}
        for i, ticked in enumerate(request.ticked):
            parameters[f"ticked{i}"] = [value for value in ticked if value is not None]
        hits, first = self._run(self._hits(request, search, filters), parameters)
        ((matches, total, *facets),), second = self._run(self._counts(search, filters), parameters)
        counts = [[(_label(row["value"]), row["count"]) for row in facet] for facet in facets]
        return {
            "hits": hits,
            "matches": matches,
            "total": total,
            "pages": -(-total // PAGE_SIZE),
            "facets": counts[: len(self._layout.facets)],
            "histogram": counts[-1] if self._layout.time else [],
            "typos": query == WITH_TYPOS,
            "statements": [first, second],
        }
