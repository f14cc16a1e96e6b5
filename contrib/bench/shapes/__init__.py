"""The schemas of the `shapes` section. All are made in `scratch`, from its copy of the corpus."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from contrib.bench.corpus import Query
from contrib.bench.shapes.documents import DOCUMENTS
from contrib.bench.shapes.help_desk import HELP_DESK
from contrib.bench.shapes.items import ITEMS
from contrib.bench.shapes.novels import NOVELS, copy_novels
from contrib.bench.shapes.shape import Schema, Shape
from contrib.bench.shapes.shop import SHOP
from contrib.sandbox import Session

SCHEMAS = (ITEMS, HELP_DESK, SHOP, DOCUMENTS, NOVELS)
SEARCH_PATH = {"search_path": "scratch, public"}

# `draw` is a fixed random number below `choices`, and `sample` is evenly spaced rows of the corpus.
_FUNCTIONS = """
CREATE FUNCTION draw(n bigint, purpose text, choices int) RETURNS int IMMUTABLE
RETURN abs(hashint8extended(n, hashtext(purpose)) % choices);

CREATE FUNCTION sample(wanted int) RETURNS TABLE (n int, source text, title text, text text)
STABLE LANGUAGE sql AS $$
    SELECT n, source, coalesce(title, left(text, 80)), text
    FROM generate_series(1, wanted) AS n
        JOIN items ON id = n * greatest(1, (SELECT max(id) FROM items) / wanted)
$$"""


def load_schemas(session: Session, data: Path) -> list[Schema]:
    """Makes, vacuums and indexes the tables. Returns the schemas for which there is data."""
    schemas = [schema for schema in SCHEMAS if schema is not NOVELS or (data / "novels").is_dir()]
    session.execute(_FUNCTIONS)
    if NOVELS in schemas:
        copy_novels(session, data / "novels")
    for schema in schemas:
        session.execute(schema.tables)
    tables = session.column("SELECT tablename FROM pg_tables WHERE schemaname = 'scratch'")
    session.execute(f"VACUUM (FREEZE, ANALYZE) {', '.join(tables)}")
    for schema in schemas:
        session.execute(schema.indexes)
    return schemas


def own_queries(session: Session, schema: Schema) -> list[Query]:
    rows = session.rows(schema.queries) if schema.queries else []
    return [Query(*row) for row in dict.fromkeys(rows)]


def with_parameters(session: Session, shape: Shape, queries: Sequence[Query]) -> list[Query]:
    if not shape.parameters:
        return list(queries)
    return [
        replace(query, parameters=tuple(session.value(shape.parameters, [query.words])))
        for query in queries
    ]
