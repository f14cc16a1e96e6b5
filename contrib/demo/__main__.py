"""Reads the command line of ./dev demo, loads text, shows the searches and offers psql."""

import argparse
import signal
import sys
from pathlib import Path

from contrib.bench.corpus import COLUMNS, copy_corpus, data_folder
from contrib.bench.server import open_psql
from contrib.demo.manual import copy_manual, find_manual
from contrib.demo.tour import index_items, show_searches
from contrib.sandbox import Cluster, Installation, Session, Setting

SETTINGS: dict[str, Setting] = {
    "shared_buffers": "1GB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "4GB",
    "fsync": "off",
    "jit": "off",
}


def load(session: Session) -> None:
    session.execute(f"CREATE TABLE items ({COLUMNS})")
    if data := data_folder():
        print(f"Loading the corpus in {data}", flush=True)
        copy_corpus(session, data, None)
    elif manual := find_manual():
        print("Loading PostgreSQL's manual, a row for each paragraph. The source is its chapter,")
        print("the score its number of words, and the time the date of a release note.", flush=True)
        copy_manual(session, manual)
    else:
        raise SystemExit(
            "There is no text to load. Install PostgreSQL's HTML manual (postgresql-doc-15) into "
            "/usr/share/doc, or name a corpus with WINNOW_DATA (see docs/benchmarks.md)."
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev demo",
        description="Searches the corpus that WINNOW_DATA names, or else PostgreSQL's manual.",
    )
    parser.add_argument("--build", type=Path, required=True, help="the meson build directory")
    build = parser.parse_args().build
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped
    with Installation(build) as installation, Cluster(installation, SETTINGS) as cluster:
        with cluster.connect() as session:
            load(session)
            index_items(session)
            show_searches(cluster, session)
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            print("\nIn a terminal, the demo goes on to offer psql on this table.")
        elif not input("\nTry your own in psql? [Y/n] ").strip().lower().startswith("n"):
            print("The table is `items`. Leaving with \\q removes the server.")
            open_psql(cluster)


if __name__ == "__main__":
    try:
        main()
    except (KeyboardInterrupt, EOFError):
        sys.exit("\nStopped.")
