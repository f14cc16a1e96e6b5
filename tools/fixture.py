"""Writes and loads fixtures: the files of an index and a columnar table, as one version wrote them.

A fixture is tests/formats/VERSION.tar.xz. It is complete in itself, with the SQL that makes the
empty relations, their files, queries with their answers, and that version's install scripts.
"""

import argparse
import io
import json
import os
import tarfile
from pathlib import Path
from typing import Any

from contrib.meson_info import installed_files, version_of
from contrib.sandbox import Cluster, Installation, Session, unwind_on_signals
from tools import ROOT

FOLDER = ROOT / "tests" / "formats"
PAGE_BYTES = 8192
FORKS = ("", "_vm")

# Each relation's file, by a name that does not depend on an OID.
_RELATIONS = """
  WITH own AS (SELECT * FROM pg_class WHERE relnamespace = 'public'::regnamespace)
  SELECT relname::text, pg_relation_filepath(oid) FROM own
  UNION ALL SELECT relname || '.toast', pg_relation_filepath(reltoastrelid) FROM own
    WHERE reltoastrelid <> 0
  UNION ALL SELECT relname || '.toast_index', pg_relation_filepath(indexrelid)
    FROM own JOIN pg_index ON indrelid = reltoastrelid
"""


def answer(session: Session, query: str) -> list[list[str | None]]:
    """The rows in PostgreSQL's text form, which has every bit of a float."""
    result = session.execute(query).pgresult
    assert result is not None
    rows = ([result.get_value(r, c) for c in range(result.nfields)] for r in range(result.ntuples))
    return [[None if value is None else value.decode() for value in row] for row in rows]


def stop_without_checksums(cluster: Cluster) -> None:
    with cluster.connect() as session:
        has_checksums = session.value("SHOW data_checksums") == "on"
    cluster.stop()
    if has_checksums:
        program = cluster.installation.bindir / "pg_checksums"
        cluster.installation.run(program, "--disable", "--no-sync", cluster.data)


def relation_files(cluster: Cluster) -> dict[str, Path]:
    with cluster.connect() as session:
        relations = session.rows(_RELATIONS)
    return {
        f"relations/{name}{fork}": cluster.data / f"{path}{fork}"
        for name, path in relations
        for fork in FORKS
    }


class Fixture:
    def __init__(self, path: Path) -> None:
        self.version = path.name.removesuffix(".tar.xz")
        self.members: dict[str, bytes] = {}
        with tarfile.open(path) as archive:
            for entry in archive:
                file = archive.extractfile(entry)
                assert file is not None
                self.members[entry.name] = file.read()
        self.answers: dict[str, Any] = json.loads(self.members["answers.json"])

    def install_scripts(self) -> dict[str, str]:
        """By the name of their extension."""
        scripts = {n: text for n, text in self.members.items() if n.startswith("extension/")}
        return {Path(name).stem: text.decode() for name, text in scripts.items()}

    def load(self, cluster: Cluster) -> None:
        """Into the database `postgres`, restarting the server."""
        with cluster.connect() as session:
            session.execute(self.members["schema.sql"])
        files, owner = relation_files(cluster), cluster.data.stat()
        stop_without_checksums(cluster)
        for name in self.members:
            if name.startswith("relations/"):
                files[name].write_bytes(self.members[name])
                os.chown(files[name], owner.st_uid, owner.st_gid)
        cluster.start()


def stored_fixtures() -> list[Path]:
    return sorted(FOLDER.glob("*.tar.xz"))


def _portable(relation: bytes) -> bytes:
    """Without each page's place in the WAL, which means nothing to another server, and checksum."""
    pages = bytearray(relation)
    for start in range(0, len(pages), PAGE_BYTES):
        pages[start : start + 10] = bytes(10)
    return bytes(pages)


def _contents(cluster: Cluster) -> dict[str, bytes]:
    schema = (FOLDER / "schema.sql").read_text()
    # Another server knows nothing of these transactions, so the rows end up frozen. Without index
    # cleanup that leaves the pending list alone.
    freeze = "VACUUM (FREEZE, INDEX_CLEANUP off) items, archive, lists;"
    script = schema + (FOLDER / "writes.sql").read_text() + 2 * freeze
    cluster.client("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", stdin=script)
    lines = (FOLDER / "queries.sql").read_text().splitlines()
    with cluster.connect() as session:
        answers = {line: answer(session, line) for line in lines if line.startswith("SELECT")}
    files = relation_files(cluster)
    cluster.stop()
    relations = {name: _portable(f.read_bytes()) for name, f in files.items() if f.exists()}
    return {"schema.sql": schema.encode(), "answers.json": json.dumps(answers).encode()} | relations


def write(build: Path, path: Path, version: str) -> None:
    with Installation(build) as staged, Cluster(staged, {"autovacuum": "off"}) as cluster:
        members = _contents(cluster)
    for file, destination in installed_files(build).items():
        extension, _, rest = destination.name.partition("--")
        if rest == f"{version}.sql":
            members[f"extension/{extension}.sql"] = file.read_bytes()
    with tarfile.open(path, "w:xz") as archive:
        for name, contents in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(contents)
            archive.addfile(entry, io.BytesIO(contents))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev fixture", allow_abbrev=False)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--replace", action="store_true", help="for a version not yet released")
    options = parser.parse_args()
    unwind_on_signals()
    version = version_of(options.build)
    path = FOLDER / f"{version}.tar.xz"
    if path.exists() and not options.replace:
        raise SystemExit(
            f"{path.relative_to(ROOT)} exists. If {version} is released, raise the version in "
            "meson.build. If not, use --replace."
        )
    write(options.build, path, version)
    print(f"Wrote {path.relative_to(ROOT)}, {path.stat().st_size // 1024} kB")


if __name__ == "__main__":
    main()
