"""The manual's examples run, its links lead somewhere, and it names all that is installed."""

import re
from fnmatch import fnmatchcase
from itertools import pairwise

import pytest
from psycopg import errors

from tests.system.examples import FENCE, ROOT, blocks_of

SOURCES = ("am", "columnar", "contrib", "executor", "planner", "sql", "text")
PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", *(f"{folder}/**/*.md" for folder in ("docs", *SOURCES)))
    for path in ROOT.glob(pattern)
    if "node_modules" not in path.parts
)

RUN_HERE = {"sql", "sql pgvector"}
# Blocks that need more than a database, and the test that runs each kind.
RUN_ELSEWHERE = {
    ("docs/applications.md", "python"): "test_manual.py",
    ("docs/releasing.md", "sql upgrade"): "test_extension_upgrade.py",
    ("docs/scaling.md", "sql coordinator"): "test_shards.py",
    ("docs/scaling.md", "sql shard"): "test_shards.py",
}
# Neither toolchain has a package of Citus.
RUN_BY_HAND = {("docs/scaling.md", "sql citus")}
INDENTED_SQL = re.compile(r"^ {4,}(SELECT|CREATE|ALTER|INSERT|SET|WITH|EXPLAIN) ", re.MULTILINE)


def prose(page):
    return FENCE.sub("", (ROOT / page).read_text())


def kinds(page):
    return [kind for kind, _ in blocks_of(page)]


@pytest.mark.parametrize("page", [page for page in PAGES if RUN_HERE & set(kinds(page))])
def test_the_examples_print_what_the_page_shows(run_page, page):
    run_page(page)


def test_no_example_is_left_out():
    for page in PAGES:
        for previous, kind in pairwise([None, *kinds(page)]):
            if kind == "output":
                assert previous in RUN_HERE, f"{page}: nothing compares an output block"
            elif kind not in (*RUN_HERE, "sh") and (page, kind) not in RUN_BY_HAND:
                assert (page, kind) in RUN_ELSEWHERE, f"{page}: nothing runs ```{kind}"
        assert not re.search(r"```|~~~", prose(page)), f"{page}: a fence was not understood"
        assert not INDENTED_SQL.search(prose(page)), f"{page}: SQL outside a fence is not run"
    for (page, kind), test in RUN_ELSEWHERE.items():
        assert kind in kinds(page)
        assert page in (ROOT / "tests/system" / test).read_text()


def test_the_python_example_finds_rows(db, cluster):
    schema = ROOT / "contrib/examples/schema.sql"
    cluster.client("psql", "--set=ON_ERROR_STOP=1", "--file", schema, database=db.info.dbname)
    (code,) = [body for kind, body in blocks_of("docs/applications.md") if kind == "python"]
    found = eval(code, {"connection": db, "box": "memory leak", "projects": ["server"]})
    assert len(found.fetchall()) == 10


def links(page):
    """The file and the anchor of each relative link."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for target in re.findall(r'(?:\]\(|src=")([^)"]+)', text):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield ((ROOT / page).parent / path if path else ROOT / page).resolve(), anchor


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_and_anchors_resolve():
    broken = [
        f"{page}: {file}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links("README.md")}
    assert [page for page in PAGES if (ROOT / page).resolve() not in linked] == ["README.md"]


INSTALLED = """
  SELECT DISTINCT CASE
      WHEN type = 'access method' THEN identity
      ELSE replace(replace(substring(identity FROM '^[^( ]+'), '"', ''), 'public.', '') END
  FROM pg_depend, pg_identify_object(classid, objid, 0)
  WHERE deptype = 'e' AND identity NOT LIKE '%[]'
    AND refobjid IN (SELECT oid FROM pg_extension WHERE extname ^@ 'pg_winnow')
    AND type NOT IN ('cast', 'operator family', 'schema')"""


def settings():
    """From the source, because pg_settings hides some."""
    code = "".join(f.read_text() for folder in SOURCES for f in (ROOT / folder).rglob("*.cpp"))
    return set(re.findall(r'DefineCustom\w+Variable\(\s*"([^"]+)"', code))


def options(db):
    """From the hints of the errors, which list the valid ones."""
    db.execute("CREATE TABLE t (body text)")
    for definition in ("(body winnow.text_ops(unknown=1))", "(body) WITH (unknown=1)"):
        with pytest.raises(errors.InvalidParameterValue) as error:
            db.execute(f"CREATE INDEX ON t USING winnow {definition}")
        listed = re.fullmatch(r"Valid \w+ are (.*)\.", error.value.diag.message_hint)
        yield from re.split(", | and ", listed[1])


def listed_names(text):
    """What the tables have in a column headed `name` or `names`. A star stands for any letters."""
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        header, _, *rows = (re.split(r" *(?<!\\)\| *", row) for row in table.splitlines())
        column = header.index("names" if "names" in header else "name")
        for row in rows:
            yield from re.findall(r"`([^`]+)`", row[column].replace("\\|", "|"))


def test_the_reference_lists_exactly_what_is_installed(db):
    db.execute("CREATE EXTENSION pg_winnow_paradedb; CREATE EXTENSION pg_winnow_textsearch")
    installed = {*db.column(INSTALLED), *settings(), *options(db)}
    listed = set(listed_names(prose("docs/reference.md")))
    assert {name for name in installed if not any(fnmatchcase(name, n) for n in listed)} == set()
    assert {n for n in listed if not any(fnmatchcase(name, n) for name in installed)} == set()


def test_the_settings_defaults_are_as_listed(db):
    db.execute("LOAD 'pg_winnow'")
    shown = "SELECT name, boot_val FROM pg_settings WHERE name ^@ 'winnow.' AND name <> ALL (%s)"
    public, _, internal = prose("docs/reference.md").partition("## Internal")
    listed = re.findall(r"^\| `(winnow\.\w+)` \| `(\w+)` \|", public, re.MULTILINE)
    assert sorted(listed) == sorted(db.rows(shown, [list(listed_names(internal))]))


def test_the_manual_names_the_arguments_and_columns_of_public_functions(db):
    public = prose("docs/reference.md").partition("## Internal")[0]
    functions = db.rows(
        """SELECT 'winnow.' || proname, proargnames FROM pg_proc
        WHERE 'winnow.' || proname = ANY (%s) AND pronamespace = 'winnow'::regnamespace
          AND proargnames IS NOT NULL""",
        [list(listed_names(public))],
    )
    assert functions
    code = [re.findall(r"`([^`\n]+)`", prose(page)) for page in PAGES]
    for function, arguments in functions:
        pages = [" ".join(spans) for spans in code if any(f"{function}(" in s for s in spans)]
        assert set(arguments) <= set(re.findall(r"\w+", " ".join(pages))), function
