"""The Debian package runs the README's queries, and the source archive is what PGXN needs."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from contrib.meson_info import installed_files
from contrib.sandbox import Cluster, Installation
from tests.system.conftest import SETTINGS
from tests.system.examples import FENCE, ROOT
from tools import package


@pytest.fixture
def build(pytestconfig, installation):
    if not installation.pg_config("bindir").startswith("/usr/lib/postgresql/"):
        pytest.skip("packages are made of a build for Debian's PostgreSQL")
    return pytestconfig.getoption("build").resolve()


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def test_the_debian_package_runs_the_readme_and_names_what_it_needs(build, installation, tmp_path):
    deb, tree = package.debian_package(build, tmp_path), tmp_path / "tree"
    output("dpkg-deb", "--raw-extract", deb, tree)
    output("md5sum", "--check", "DEBIAN/md5sums", cwd=tree)
    name, version, architecture, depends = (
        output("dpkg-deb", "--field", deb, field).strip()
        for field in ("Package", "Version", "Architecture", "Depends")
    )
    assert deb.name == f"{name}_{version}_{architecture}.deb"
    server = f"postgresql-{installation.major} (>= {installation.version})"
    for needed in (server, "libc6", "libicu", "libzstd"):
        assert needed in depends
    assert "pg_winnow authors" in (tree / "usr/share/doc" / name / "copyright").read_text()

    shipped = [path for path in tree.glob("usr/*/postgresql/**/*") if path.is_file()]
    files = {path: "/" / path.relative_to(tree) for path in shipped}
    assert set(files.values()) == set(installed_files(build).values())
    blocks = FENCE.findall((ROOT / "README.md").read_text())
    example = next(body for kind, body in blocks if kind.startswith("sql"))
    with Installation(build, files) as unpacked, Cluster(unpacked, SETTINGS) as cluster:
        script = f"DROP EXTENSION pg_winnow; {example}"
        printed = cluster.client("psql", "-XAt", "--set=ON_ERROR_STOP=1", stdin=script)
        assert printed.splitlines()[-2:] == ["2", "git|1"]
        with cluster.connect() as db:
            for control in (path for path in files if path.suffix == ".control"):
                with db.transaction(force_rollback=True):
                    db.execute(f"CREATE EXTENSION IF NOT EXISTS {control.stem}")


def test_the_source_archive_describes_its_extensions_and_configures(build, installation, tmp_path):
    path = package.source_archive(build, tmp_path)
    with tarfile.open(path) as archive:
        archive.extractall(tmp_path)
    source = tmp_path / path.name.removesuffix(".tar.gz")
    meta = json.loads((source / "META.json").read_text())
    assert source.name == f"{meta['name']}-{meta['version']}"
    extensions = {to.stem for to in installed_files(build).values() if to.suffix == ".control"}
    assert set(meta["provides"]) == extensions
    for provided in meta["provides"].values():
        assert provided["version"] == meta["version"]
        assert (source / provided["file"]).is_file() and (source / provided["docfile"]).is_file()

    # Configuring fails if any source file is missing.
    pg_config = Path(installation.pg_config("bindir"), "pg_config")
    output("make", f"PG_CONFIG={pg_config}", "configure", cwd=source)
    (configured,) = source.glob("build/*")
    assert set(installed_files(configured).values()) == set(installed_files(build).values())


def test_a_source_archive_is_packaged_without_git_under_the_packagers_name(build, tmp_path):
    with tarfile.open(package.source_archive(build, tmp_path)) as archive:
        archive.extractall(tmp_path / "unpacked")
    (source,) = tmp_path.glob("unpacked/*")
    packager = {"DEBFULLNAME": "A Packager", "DEBEMAIL": "packager@example.org"}
    command = [sys.executable, "-m", "tools", "package", "--build", build]
    output(*command, cwd=source, env=os.environ | packager)
    (deb,) = source.glob("dist/*")
    assert output("dpkg-deb", "--field", deb, "Maintainer") == "A Packager <packager@example.org>\n"


@pytest.mark.parametrize(
    ("name", "email", "expected"),
    [
        ("", "", package.NO_MAINTAINER),
        ("", "A Packager <a@example.org>", "A Packager <a@example.org>"),
        ("Another", "A Packager <a@example.org>", "Another <a@example.org>"),
        ("A Packager", "", None),
        ("", "a@example.org", None),
        ("A Packager", "no address", None),
        ("Two\nLines", "a@example.org", None),
    ],
)
def test_a_maintainer_is_named_in_full_or_not_at_all(monkeypatch, name, email, expected):
    monkeypatch.setenv("DEBFULLNAME", name)
    monkeypatch.setenv("DEBEMAIL", email)
    if expected:
        assert package.maintainer() == expected
    else:
        with pytest.raises(SystemExit, match="DEBFULLNAME"):
            package.maintainer()
