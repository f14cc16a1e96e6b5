"""Runs each script in tests/regress and each spec in tests/isolation in a database of its own."""

import shutil
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]


def names(pattern):
    return sorted(path.stem for path in TESTS.glob(pattern))


@pytest.fixture
def compare(cluster, db, tmp_path, pytestconfig):
    def run(suite, driver, name):
        expected = TESTS / suite / "expected" / f"{name}.out"
        accept = pytestconfig.getoption("accept")
        if accept:
            expected.parent.mkdir(exist_ok=True)
            expected.touch()
        command = [
            cluster.installation.pkglibdir / "pgxs/src/test" / suite / driver,
            "--use-existing",
            f"--bindir={cluster.installation.bindir}",
            f"--dbname={db.info.dbname}",
            f"--inputdir={TESTS / suite}",
            f"--outputdir={tmp_path}",
            name,
        ]
        done = subprocess.run(
            command,
            cwd=TESTS / suite,
            env=cluster.environment(),
            capture_output=True,
            text=True,
            check=False,
        )
        differences = tmp_path / "regression.diffs"
        if accept:
            shutil.copyfile(tmp_path / "results" / f"{name}.out", expected)
        elif done.returncode != 0:
            shown = differences.read_text(errors="replace") if differences.exists() else ""
            pytest.fail(shown or done.stdout + done.stderr, pytrace=False)

    return run


@pytest.mark.parametrize("name", names("regress/sql/*.sql"))
def test_regress(compare, name):
    compare("regress", "pg_regress", name)


@pytest.mark.parametrize("name", names("isolation/specs/*.spec"))
def test_isolation(compare, name):
    compare("isolation", "pg_isolation_regress", name)
