"""Searches the table of schema.sql with psycopg 3.

DATABASE_URL=postgresql:///mydb python3 with_psycopg.py 'memory leak' '"slow query" -fix'
"""

import json
import os
import sys
from typing import Any

import psycopg
from psycopg.rows import dict_row

Connection = psycopg.Connection[dict[str, Any]]


def best_posts(connection: Connection, box: str, projects: list[str], limit: int) -> list[Any]:
    query = """
        SELECT id, winnow.snippet(body) AS snippet FROM posts
        WHERE body @@@ %(box)s AND project = ANY (%(projects)s)
        ORDER BY winnow.score(id) DESC LIMIT %(limit)s"""
    return connection.execute(query, {"box": box, "projects": projects, "limit": limit}).fetchall()


def count_by_project(connection: Connection, box: str, votes: int) -> dict[str, int]:
    query = "SELECT project, count(*) FROM posts WHERE body @@@ %s AND votes >= %s GROUP BY project"
    return {row["project"]: row["count"] for row in connection.execute(query, [box, votes])}


def main() -> None:
    url = os.environ["DATABASE_URL"]
    with psycopg.connect(url, autocommit=True, row_factory=dict_row) as connection:
        if os.environ.get("TRANSACTION_POOLING"):
            connection.prepare_threshold = None  # the next statement may reach another backend
        for box in sys.argv[1:]:
            best = best_posts(connection, box, projects=["client", "server"], limit=3)
            print(json.dumps({"best": best, "counts": count_by_project(connection, box, votes=10)}))


if __name__ == "__main__":
    main()
