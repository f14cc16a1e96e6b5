"""A psycopg connection with short ways to ask for rows, values and plans."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

Row = tuple[Any, ...]
Parameters = Sequence[Any] | Mapping[str, Any] | None


class Session(psycopg.Connection[Row]):
    def rows(self, query: str, parameters: Parameters = None) -> list[Row]:
        return self.execute(query, parameters).fetchall()

    def column(self, query: str, parameters: Parameters = None) -> list[Any]:
        return [row[0] for row in self.rows(query, parameters)]

    def value(self, query: str, parameters: Parameters = None) -> Any:
        """The only value of the only row."""
        ((value,),) = self.rows(query, parameters)
        return value

    def plan(self, query: str, parameters: Parameters = None, options: str = "COSTS OFF") -> str:
        return "\n".join(self.column(f"EXPLAIN ({options}) {query}", parameters))

    def plan_nodes(
        self, query: str, parameters: Parameters = None, options: str = "ANALYZE, BUFFERS"
    ) -> list[dict[str, Any]]:
        """The nodes of the JSON plan, parents first."""
        nodes = [self.value(f"EXPLAIN (FORMAT JSON, {options}) {query}", parameters)[0]["Plan"]]
        for node in nodes:
            nodes.extend(node.get("Plans", []))
        return nodes

    @contextmanager
    def settings(self, settings: Mapping[str, object]) -> Iterator[None]:
        """Changes settings for the length of a `with` block."""
        names = list(settings)
        change = "SELECT set_config(n, v, false) FROM unnest(%s::text[], %s::text[]) AS s(n, v)"
        before = self.column("SELECT current_setting(unnest(%s::text[]), true)", [names])
        self.execute(change, [names, [str(value) for value in settings.values()]])
        try:
            yield
        finally:
            if self.info.transaction_status in (TransactionStatus.IDLE, TransactionStatus.INTRANS):
                self.execute(change, [names, before])

    def wait_until(self, query: str, parameters: Parameters = None, seconds: float = 60) -> None:
        """Repeats a query until its value is true."""
        deadline = time.monotonic() + seconds
        while not self.value(query, parameters):
            if time.monotonic() > deadline:
                raise TimeoutError(f"still false after {seconds} s: {query}")
            time.sleep(0.02)
