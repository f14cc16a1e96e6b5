"""Chooses the linters for a set of files."""

import json
import subprocess
import sys
from pathlib import Path

from tools import ROOT
from tools.builds import Build

SHELL_SCRIPTS = ("dev", ".ci/run")


def all_files() -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return [name for name in names if (ROOT / name).is_file()]


def _ending(files: list[str], *suffixes: str) -> list[str]:
    return [name for name in files if name.endswith(suffixes)]


def quick_commands(files: list[str], conda: Path | None, fix: bool) -> dict[str, list[str]]:
    """Every linter but clang-tidy, by name."""
    cpp, python = _ending(files, ".cpp", ".hpp"), _ending(files, ".py")
    typed = [name for name in python if not name.startswith("tests/")]
    shell = [name for name in files if name in SHELL_SCRIPTS or name.endswith(".sh")]
    linters = {
        "clang-format": (["clang-format-14", *(["-i"] if fix else ["-n", "--Werror"])], cpp),
        "layering": ([sys.executable, "-m", "tools.layering"], cpp),
        "mypy": ([sys.executable, "-m", "mypy"], typed),
        "shellcheck": (["shellcheck"], shell),
    }
    if conda is not None:
        ruff = str(conda / "bin" / "ruff")
        linters["ruff format"] = ([ruff, "format", "--quiet", *([] if fix else ["--diff"])], python)
        linters["ruff check"] = ([ruff, "check", "--quiet", *(["--fix"] if fix else [])], python)
    elif python:
        print("Skipping ruff, which comes with the conda environment.")
    return {name: command + names for name, (command, names) in linters.items() if names}


def tidy_command(build: Build, file: str) -> list[str]:
    """Checks a source file, and the headers of ours that it includes."""
    entries = json.loads((build.directory / "compile_commands.json").read_text())
    return ["clang-tidy-14", "--quiet", file, "--", *_flags(entries, build, file)]


def _flags(entries: list[dict[str, str]], build: Build, file: str) -> list[str]:
    """The include paths and definitions of the file, or of the server's code if it is unlisted."""
    commands = {(build.directory / e["file"]).resolve(): e["command"] for e in entries}
    words = commands.get(ROOT / file, commands[ROOT / "sql/module.cpp"]).split()
    flags = ["-std=c++20", f"-I{ROOT}"]
    for word, following in zip(words, words[1:], strict=False):
        if word == "-isystem":
            flags += [word, following]
        elif word.startswith(("-isystem", "-D", "-m")):
            flags.append(word)
    return flags
