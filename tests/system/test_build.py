"""The build keeps the layers apart, and installs what a packager expects."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from contrib.meson_info import installed_files
from tools import layering


@pytest.fixture
def build(pytestconfig):
    return pytestconfig.getoption("build").resolve()


def compile_as_in(layer, build, source):
    """Compiles `source` with the flags of each library that has files of that layer."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if f"../{layer}/" in entry["file"]:
            words = [word for word in shlex.split(entry["command"]) if "ccache" not in word]
            commands[Path(entry["output"]).parent] = words[: words.index("-MD")]
    assert commands
    for command in commands.values():
        yield subprocess.run(
            [*command, "-fsyntax-only", "-xc++", "-"],
            cwd=build,
            input=source,
            capture_output=True,
            text=True,
            check=False,
        )


@pytest.mark.parametrize("layer", ["columnar", "text"])
def test_portable_code_cannot_include_a_postgres_header(layer, build, installation):
    assert all(done.returncode == 0 for done in compile_as_in(layer, build, "#include <climits>"))
    client = Path(installation.pg_config("includedir"))
    server = Path(installation.pg_config("includedir-server"))
    # By its full name a header is always found, as it is by its short one in a shared prefix.
    for header in ("postgres.h", server / "pg_config.h", client / "postgres_ext.h"):
        for done in compile_as_in(layer, build, f'#include "{header}"'):
            assert done.returncode != 0
            assert "poisoned" in done.stderr or header == "postgres.h"


@pytest.mark.parametrize(
    ("file", "header", "allowed"),
    [
        ("text/a.cpp", "columnar/page.hpp", True),
        ("text/a.cpp", "unicode/ubrk.h", True),
        ("am/a.cpp", "utils/errcodes.h", True),
        ("columnar/a.cpp", "text/query/query.hpp", False),
        ("text/a.hpp", "am/pg/boundary.hpp", False),
        ("text/a.hpp", "server/utils/errcodes.h", False),
        ("am/a.cpp", "planner/hooks.hpp", False),
        ("am/visibility/a.cpp", "am/index/snapshot.hpp", True),
        ("am/index/a.cpp", "am/visibility/visible_docs.hpp", False),
        ("am/a.cpp", "../planner/hooks.hpp", False),
    ],
)
def test_includes_point_down_the_layers(file, header, allowed):
    assert any(layering.faults(file, f'#include "{header}"')) != allowed


def test_meson_installs_into_the_directories_of_pg_config(build, installation, tmp_path):
    (rule,) = [line for line in (build / "build.ninja").open() if "install --no-rebuild" in line]
    command = shlex.split(rule.partition("=")[2])  # names the meson that configured this build
    subprocess.run(command, cwd=build, env=os.environ | {"DESTDIR": str(tmp_path)}, check=True)
    found = {"/" / path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()}
    assert found == set(installed_files(build).values())
    assert Path(installation.pg_config("pkglibdir")) / "pg_winnow.so" in found
    assert Path(installation.pg_config("sharedir")) / "extension/pg_winnow.control" in found
