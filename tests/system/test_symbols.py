"""The library shares a process with other extensions, and shares no name with them."""

import re
import subprocess

import pytest

from tests.system.c_library import c_library

CALLED_BY_POSTGRES = re.compile(r"Pg_magic_func|_PG_init|(pg_finfo_)?winnow_\w+")
# What extensions compile in copies of. PostgreSQL itself links to zstd and ICU, in one version.
BUNDLED = ("roaring_bitmap_add", "roaring_bitmap_create", "roaring_bitmap_get_cardinality")


def symbols(installation, kind):
    command = ["nm", "--dynamic", kind, installation.pkglibdir / "pg_winnow.so"]
    return [line.split()[-1] for line in subprocess.check_output(command, text=True).splitlines()]


def test_it_exports_only_what_postgres_calls(installation):
    exported = symbols(installation, "--defined-only")
    assert "winnow_handler" in exported
    assert [name for name in exported if not CALLED_BY_POSTGRES.fullmatch(name)] == []


@pytest.fixture
def namesake(installation):
    """A library whose every function has one of our names, or CRoaring's, and kills the server."""
    listed = subprocess.check_output(["nm", installation.pkglibdir / "pg_winnow.so"], text=True)
    ours = re.findall(r" [Tt] (_ZN6winnow\w+|winnow_\w+)$", listed, re.MULTILINE)
    assert len(ours) > 500
    source = '#include "postgres.h"\n#include "fmgr.h"\nPG_MODULE_MAGIC;\n' + "".join(
        f"void {name}(void) {{ abort(); }}\n" for name in {*ours, *BUNDLED}
    )
    with c_library(installation, "namesake", source) as name:
        yield name


def test_it_works_after_a_library_that_defines_the_same_names(db, connect, namesake):
    session = connect()
    session.execute(f"LOAD '{namesake}'")
    session.execute("""
        CREATE TABLE t AS SELECT n, 'word' AS body FROM generate_series(1, 20000) n;
        CREATE INDEX ON t USING winnow (body);
        DELETE FROM t WHERE n % 1000 = 0""")
    session.execute("VACUUM (INDEX_CLEANUP on) t")
    assert session.value("SELECT sum(deleted) FROM winnow.segments('t_body_idx')") == 20
    assert session.value("SELECT count(*) FROM t WHERE body ||| 'word'") == 19980
