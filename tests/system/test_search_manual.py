"""The examples of the SQL reference and the recipes print what those pages say."""

from tests.system.examples import ROOT


def test_the_sql_reference_is_true(run_page):
    run_page("docs/sql.md")


def test_the_recipes_are_true(db, run_page, tmp_path):
    if db.rows("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
        run_page("docs/recipes.md")
        return
    without_pgvector, _ = (ROOT / "docs/recipes.md").read_text().split("## Hybrid search")
    (tmp_path / "recipes.md").write_text(without_pgvector)
    run_page(tmp_path / "recipes.md")
