"""Runs the SQL of a Markdown page, so that the manual stays true.

The blocks fenced as `sql` run in order in one psql session, and none may fail. A block fenced as
`output` must equal what the one before it printed. A block fenced as `sql fragment` is left out.
"""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
CREATE = "CREATE EXTENSION pg_winnow"
SEPARATOR = "-- end of block --"


def trimmed(text):
    return [line.strip() for line in text.strip().splitlines()]


def run(cluster, database, page):
    """Returns what each block printed."""
    blocks, expected = [], {}
    for kind, body in FENCE.findall((ROOT / page).read_text()):
        if kind == "sql":
            # The test's database has the extension already.
            blocks.append(body.replace(CREATE, "CREATE EXTENSION IF NOT EXISTS pg_winnow"))
        elif kind == "output":
            expected[len(blocks) - 1] = body
    assert blocks, f"{page} has no SQL"

    script = "".join(f"{block};\n\\echo {SEPARATOR}\n" for block in blocks)
    psql = ("psql", "--no-psqlrc", "--quiet", "--echo-errors", "--set=ON_ERROR_STOP=1")
    printed = cluster.client(*psql, database=database, stdin=script).split(f"{SEPARATOR}\n")[:-1]
    for number, output in expected.items():
        assert trimmed(printed[number]) == trimmed(output), (
            f"{blocks[number]}printed\n{printed[number]}"
        )
    return printed
