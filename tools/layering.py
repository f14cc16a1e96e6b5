"""Checks that includes point down the layers: columnar, text, am, executor, planner, sql."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ("columnar", "text", "am", "executor", "planner", "sql")
# The index's folders are layers too, but for the files that put all of them to use.
INDEX_LAYERS = ("am/storage", "am/index", "am/visibility", "am/scan")
INDEX_ENTRY_POINTS = ("am/index/handler.cpp", "am/index/verify.cpp")
# PostgreSQL's headers all end in .h, and ours never. It has an executor/ too. The two
# portable layers may include no such header but these.
LIBRARY = re.compile(r"unicode/.*|(zstd|zdict|cpuid|\w+intrin|arm_neon|sys/mman)\.h")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def faults(name: str, source: str) -> Iterator[str]:
    layer = name.split("/")[0]
    if layer not in LAYERS:
        return
    forbidden = (*LAYERS[LAYERS.index(layer) + 1 :], "tests", "contrib")
    own = name.rpartition("/")[0]
    is_layered = own in INDEX_LAYERS and name not in INDEX_ENTRY_POINTS
    above = INDEX_LAYERS[INDEX_LAYERS.index(own) + 1 :] if is_layered else ()
    for number, line in enumerate(source.splitlines(), start=1):
        include = INCLUDE.match(line)
        if include is None:
            continue
        folders = include[1].split("/")[:-1]
        if ".." in folders:
            yield f"{name}:{number}: name {include[1]} from the repository's root"
        elif folders and folders[0] in forbidden and not include[1].endswith(".h"):
            yield f"{name}:{number}: {layer}/ may not include {include[1]}"
        elif "/".join(folders) in above:
            yield f"{name}:{number}: {own}/ may not include {include[1]}"
        elif (
            layer in LAYERS[:2] and include[1].endswith(".h") and not LIBRARY.fullmatch(include[1])
        ):
            yield f"{name}:{number}: {include[1]} is not from a library that {layer}/ may use"


if __name__ == "__main__":
    found = [fault for name in sys.argv[1:] for fault in faults(name, Path(name).read_text())]
    sys.exit("\n".join(found) or None)
