"""Runs PostgreSQL's own regression and isolation suites on columnar tables, beside a run on heaps.

The results must be those of the heap run, apart from plans and the differences that are listed.
"""

import argparse
import difflib
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from contrib.sandbox import Cluster, Installation, unwind_on_signals
from tools.conformance_differences import DIFFERENCES
from tools.postgres_source import download_source

COLUMNAR = {"default_table_access_method": "winnow_columnar"}
MODES: dict[str, dict[str, str]] = {
    "heap": {},
    "columnar": COLUMNAR,
    "packed": COLUMNAR | {"winnow.pack_every_row": "on"},
}
SUITES = {
    "regress": ("regress/pg_regress", "parallel_schedule"),
    "isolation": ("isolation/pg_isolation_regress", "isolation_schedule"),
}
# A plan, also one that a test's function has filtered, or a complaint that a plan was another.
PLAN = re.compile(
    r"^ *(QUERY PLAN|explain_\w+) *\n.*?^\(\d+ rows?\)\n"
    r"|^WARNING:  did not get seqscan plan [^\n]*\n",
    re.MULTILINE | re.DOTALL,
)

Results = dict[str, list[str]]


def stage_suites(installation: Installation, source: Path) -> Path:
    """Copies the suites to where the server can read them, with the C functions that they load."""
    tests = installation.root / "suites"
    for suite in SUITES:
        shutil.copytree(source / "src" / "test" / suite, tests / suite)
    headers = installation.pg_config("includedir-server")
    compile_library = ["cc", "-w", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{headers}"]
    subprocess.run(
        [*compile_library, "regress/regress.c", "-o", "regress.so"], cwd=tests, check=True
    )
    for library in ("autoinc.so", "refint.so"):
        shutil.copy(installation.pkglibdir / library, tests)
    subprocess.run(["chmod", "-R", "a+rX", tests], check=True)
    return tests


def run_suite(installation: Installation, tests: Path, suite: str, mode: str) -> Results:
    """Each test's output, without its plans."""
    program, schedule = SUITES[suite]
    output = installation.make_directory()
    with Cluster(installation, {"fsync": "off", "max_prepared_transactions": 10}) as cluster:
        cluster.configure(MODES[mode])
        cluster.restart()
        runner = installation.spawn(
            Path(installation.pg_config("pkglibdir")) / "pgxs" / "src" / "test" / program,
            *(f"--host={cluster.directory}", "--port=5432", "--user=postgres"),
            *(f"--bindir={installation.bindir}", f"--dlpath={tests}", f"--outputdir={output}"),
            *(f"--inputdir={tests / suite}", f"--schedule={tests / suite / schedule}"),
            "--load-extension=pg_winnow",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        printed, _ = runner.communicate()
        if runner.returncode > 1 or "terminated by signal" in cluster.log():
            crashes = re.findall(r".*(?:TRAP|terminated by signal|Failed process).*", cluster.log())
            sys.exit(
                "\n".join([printed[-2000:], *crashes[:9], f"{suite} broke off in {mode} mode"])
            )
    return {
        file.stem: PLAN.sub("", file.read_text(errors="replace")).splitlines(keepends=True)
        for file in sorted(output.glob("results/*.out"))
    }


def count_surprises(suite: str, mode: str, heap: Results, ours: Results, verbose: bool) -> int:
    """Prints each difference. A listed one may not grow, or it could hide another."""
    surprises = same = 0
    for test, expected in heap.items():
        names = (f"{test} on heaps", f"{test}, {mode}")
        diff = list(difflib.unified_diff(expected, ours.get(test, []), *names))
        changed = sum(line[0] in "+-" for line in diff[2:])
        allowed, reason = DIFFERENCES.get((mode, test), (0, ""))
        if changed == 0:
            same += 1
        elif changed <= allowed:
            print(f"  {test}: {changed} lines: {reason}")
            if verbose:
                print("".join(diff))
        else:
            surprises += 1
            print(f"  {test}: {changed} lines differ, and {allowed} may\n{''.join(diff[:200])}")
    print(f"{suite}, {mode}: {same} of {len(heap)} tests as on heaps, {surprises} unexplained")
    return surprises


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev conformance", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--source", type=Path, help="PostgreSQL's source, in place of Debian's")
    parser.add_argument("--suite", choices=SUITES, help="run only this suite")
    parser.add_argument("--verbose", action="store_true", help="print the listed differences too")
    options = parser.parse_args()
    unwind_on_signals()
    surprises = 0
    with Installation(options.build) as installation, tempfile.TemporaryDirectory() as downloads:
        source = options.source or download_source(installation.major, Path(downloads))
        tests = stage_suites(installation, source)
        for suite in [options.suite] if options.suite else SUITES:
            heap = run_suite(installation, tests, suite, "heap")
            for mode in ("packed", "columnar"):
                results = run_suite(installation, tests, suite, mode)
                surprises += count_surprises(suite, mode, heap, results, options.verbose)
                sys.stdout.flush()
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
