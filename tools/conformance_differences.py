"""Where PostgreSQL 15's tests print something else for columnar tables than for heaps.

Each mode and test has the number of lines that may differ, and the reason. None is a wrong row.
"""

DIFFERENCES: dict[tuple[str, str], tuple[int, str]] = {}
