"""Where PostgreSQL 15's tests print something else for columnar tables than for heaps.

Each mode and test has the number of lines that may differ, and the reason. None is a wrong row.
"""

_TOAST = "every columnar table has a TOAST relation"
_IN_BOTH_MODES = {
    "alter_table": (2, _TOAST),
    "cluster": (2, _TOAST),
    "create_index": (26, f"{_TOAST}, and depends on its access method"),
    "event_trigger": (2, _TOAST),
    "explain": (340, "a plan in JSON names the columnar scan"),
}
_COLUMNAR = {
    "tuplesort": (4, "stubs fill earlier pages, so CLUSTER meets equal keys in another order"),
}
_PACKED = {
    "brin": (2, "updates find no room on the pages of stubs, and add ranges to summarise"),
    "brin_bloom": (2, "as for brin"),
    "compression": (52, "pg_column_compression() of a packed value is NULL"),
    "partition_prune": (64, "plans printed without a heading name the columnar scan"),
    "strings": (2, "the TOAST relation is not empty: it holds groups"),
    "tablesample": (169, "rows are sampled by page and position, and a page holds more stubs"),
    "tidrangescan": (50, "the test expects its rows to fill three pages"),
    "reindex-concurrently-toast": (60, "deleting a packed row writes no TOAST row to wait for"),
}

DIFFERENCES = {
    (mode, test): difference
    for mode, differences in (("columnar", _COLUMNAR), ("packed", _PACKED))
    for test, difference in (_IN_BOTH_MODES | differences).items()
}
