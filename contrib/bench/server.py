"""The server that is measured: its settings, and a data directory that can outlive the run."""

import fcntl
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from contrib.sandbox import Cluster, Installation, Setting


def has_textsearch(installation: Installation) -> bool:
    return (installation.sharedir / "extension" / "pg_textsearch.control").exists()


def _settings(installation: Installation) -> dict[str, Setting]:
    memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    return {
        "shared_buffers": f"{min(4096, memory_mb // 3)}MB",
        "shared_preload_libraries": "pg_textsearch" if has_textsearch(installation) else "",
        "maintenance_work_mem": "1GB",
        "max_parallel_maintenance_workers": 0,
        "work_mem": "256MB",  # no baseline's bitmap turns lossy, and no sort spills
        "random_page_cost": 1.1,  # everything is in memory
        "jit": "off",
        "fsync": "off",  # the disk is not what is measured
        "max_wal_size": "16GB",
        "checkpoint_timeout": "1h",
        "autovacuum_naptime": "1s",
        "max_connections": 220,
    }


class _KeptCluster(Cluster):
    """Its data directory is a link to `kept`, so closing it removes only the link."""

    def __init__(self, installation: Installation, settings: Mapping[str, Setting], kept: Path):
        self._kept = kept
        super().__init__(installation, settings)

    def close(self) -> None:
        self.stop("fast")
        super().close()

    def _create_data_directory(self, primary: Cluster | None) -> None:
        if not self._kept.exists():
            super()._create_data_directory(primary)
            owner = self.data.stat()
            shutil.move(self.data, self._kept)
            for path in (self._kept, *self._kept.rglob("*")):
                os.chown(path, owner.st_uid, owner.st_gid)
        major = int((self._kept / "PG_VERSION").read_text())
        if major != self.installation.major:
            raise SystemExit(
                f"{self._kept} is of PostgreSQL {major}, "
                f"but this build is for {self.installation.major}."
            )
        (self._kept / "postgresql.conf").write_text("")
        self.data.symlink_to(self._kept)


@contextmanager
def start_server(installation: Installation, keep: Path | None) -> Iterator[Cluster]:
    if keep is None:
        with Cluster(installation, _settings(installation)) as cluster:
            yield cluster
        return
    keep.mkdir(parents=True, exist_ok=True)
    with (keep / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SystemExit(f"Another benchmark is using {keep}.") from None
        with _KeptCluster(installation, _settings(installation), keep / "data") as cluster:
            yield cluster


def open_psql(cluster: Cluster) -> None:
    """Returns when the user leaves it. Ctrl-C meanwhile is meant for psql."""
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    subprocess.run(["psql", "-X"], env=cluster.environment(), check=False)
    signal.signal(signal.SIGINT, handler)
