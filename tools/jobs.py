"""Runs commands side by side, each after those that it needs, and counts the tests in them."""

import os
import subprocess
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from tools import ROOT


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    command: list[str]
    after: "Job | None" = None
    report: Path | None = None  # JUnit XML that the command writes; without it, it is one test
    quiet: bool = False  # say nothing if it passes
    also_after: "Job | None" = None


def _outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def _execute(command: list[str]) -> tuple[bool, str, float]:
    """Whether the command succeeded, its output, and the processor time of its process tree."""
    with subprocess.Popen(
        command,
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode == 0, output, usage.ru_utime + usage.ru_stime


def _run(job: Job) -> Counter[str]:
    if job.report is not None:
        job.report.unlink(missing_ok=True)
    start = time.monotonic()
    succeeded, output, processor_seconds = _execute(job.command)
    counts: Counter[str] = Counter()
    if job.report is None:
        counts["passed"] = int(succeeded)
    elif job.report.exists():
        counts.update(map(_outcome, ElementTree.parse(job.report).iter("testcase")))
    if not succeeded or not counts["passed"]:
        counts["failed"] = max(counts["failed"], 1)

    took = f"{time.monotonic() - start:.0f} s, {processor_seconds:.0f} s of CPU"
    if counts["failed"]:
        print(f"FAILED  {job.name} ({took})\n{output}", flush=True)
    elif not job.quiet:
        tests = f"{counts['passed']} tests, " if job.report else ""
        print(f"ok      {job.name} ({tests}{took})", flush=True)
    return counts


def run_all(jobs: list[Job], workers: int) -> int:
    """Starts the earliest job that can start whenever a worker is free. Returns an exit status."""
    waiting = list(jobs)
    running: dict[Future[Counter[str]], Job] = {}
    passed: set[Job | None] = {None}
    failed: list[str] = []
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(workers) as pool:
        while True:
            ready = [job for job in waiting if {job.after, job.also_after} <= passed]
            for job in ready[: workers - len(running)]:
                waiting.remove(job)
                running[pool.submit(_run, job)] = job
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, counts = running.pop(future), future.result()
                totals += counts
                if counts["failed"]:
                    failed.append(job.name)
                else:
                    passed.add(job)

    for heading, names in (("Failed", failed), ("Could not run", [job.name for job in waiting])):
        if names:
            print(f"{heading}: {'; '.join(names)}")
    skipped = f", {totals['skipped']} skipped" if totals["skipped"] else ""
    print(f"{totals['passed']} passed, {totals['failed']} failed{skipped}")
    return int(bool(failed))
