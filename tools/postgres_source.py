"""Gets PostgreSQL's source, and builds a server with assertions from it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

CONFIGURE = ("--enable-cassert", "--with-icu", "--without-readline", "CFLAGS=-O1 -g1")


def download_source(major: int, directory: Path) -> Path:
    """Debian's source package, through lists of our own: the system's may name no sources."""
    repositories = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
    known = subprocess.check_output(
        ["apt-get", "indextargets", "--format", repositories, "Created-By: Packages"], text=True
    )
    sources = directory / "sources.list"
    # The release's own version will do, and mirrors do not all carry a security update's source.
    releases = {line for line in known.splitlines() if "-security" not in line}
    sources.write_text("".join(f"deb-src {line}\n" for line in releases))
    (directory / "lists" / "partial").mkdir(parents=True)
    options = {
        "Dir::Etc::SourceList": sources,
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": directory / "lists",
        "Dir::Cache": directory,
    }
    apt = ["apt-get", "--quiet", *(f"-o{name}={value}" for name, value in options.items())]
    subprocess.run([*apt, "update"], check=True)
    download = ["source", "--download-only", f"postgresql-{major}"]
    subprocess.run([*apt, *download], cwd=directory, check=True)
    subprocess.run(["tar", "-xf", *directory.glob("*.orig.tar.*")], cwd=directory, check=True)
    return next(directory.glob("postgresql-*/"))


def install_with_assertions(source: Path, prefix: Path, cores: int) -> None:
    """Builds outside the source tree, and so leaves it as it was."""
    if not (source / "configure").exists():
        sys.exit(f"{source} is not PostgreSQL's source tree.")
    if (source / "config.status").exists():
        sys.exit(f"{source} has a build in it. Run `make distclean` there first.")
    steps = (
        [str(source / "configure"), f"--prefix={prefix}", *CONFIGURE],
        ["make", "--silent", f"--jobs={cores}", "world-bin"],
        ["make", "--silent", "install-world-bin"],
    )
    # Under another make, PostgreSQL's would not generate its headers.
    environment = {name: value for name, value in os.environ.items() if name != "MAKELEVEL"}
    with tempfile.TemporaryDirectory() as scratch:
        for step in steps:
            done = subprocess.run(
                step, cwd=scratch, env=environment, capture_output=True, text=True, check=False
            )
            if done.returncode != 0:
                sys.exit(f"{done.stdout[-2000:]}{done.stderr[-4000:]}PostgreSQL's build failed.")
