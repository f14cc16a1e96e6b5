"""./dev demo FILE loads every value as it is written, or says what is in the way."""

import argparse
import csv
import gzip
import json
import os
import pty
import random
import subprocess
import sys
import termios
from contextlib import suppress

import pytest

from contrib.demo.files.index_choice import choose_index
from contrib.demo.files.table import FileTable, add_options
from contrib.demo.files.text_file import FileError
from tests.system.examples import ROOT


@pytest.fixture
def load(module_db, tmp_path):
    """Returns the columns as {name: (type, values as text)}, and the notes."""

    def load_content(content, *options, name="file.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        parser = argparse.ArgumentParser()
        add_options(parser)
        table = FileTable(parser.parse_args(options, argparse.Namespace(file=tmp_path / name)))
        with module_db.transaction(force_rollback=True):
            table.copy_to(module_db, "items")
            types = module_db.rows("""
                SELECT attname, atttypid::regtype::text, quote_ident(attname) FROM pg_attribute
                WHERE attrelid = 'items'::regclass AND attnum > 0 ORDER BY attnum""")
            columns = {
                name: (kind, module_db.column(f"SELECT {quoted}::text FROM items"))
                for name, kind, quoted in types
            }
        return columns, " ".join(table.notes)

    return load_content


def one_column(values, delimiter=","):
    return "".join(f'"{value}"{delimiter}x\n' for value in ["v", *values])


TIMESTAMP, TIMESTAMPTZ = "timestamp without time zone", "timestamp with time zone"


@pytest.mark.parametrize(
    ("written", "kind", "stored"),
    [
        (["0", " -12 ", "9223372036854775807", ""], "bigint", ["0", "-12", str(2**63 - 1), None]),
        (["1", "9223372036854775808", "9" * 400], "numeric", None),
        (["1.10", "0.1234567890123456789012", "1.234", "NaN"], "numeric", None),
        (["1.5E+3", "−2", "1,234.5"], "numeric", ["1500", "-2", "1234.5"]),
        (["12,5", "1\u00a0234,50", "1.234,5"], "numeric", ["12.5", "1234.50", "1234.5"]),
        (["TRUE", "false"], "boolean", ["true", "false"]),
        (["0001-01-01", "9999-12-31"], "date", None),
        (["01/02/2024", "31/01/2024"], "date", ["2024-02-01", "2024-01-31"]),
        (["1/2/2024", "1/31/2024"], "date", ["2024-01-02", "2024-01-31"]),
        (["01.02.2024", "2024/2/1", "1-Feb-2024", "February 1, 2024"], "date", ["2024-02-01"] * 4),
        (["2024-02-29T23:59:59.999999000"], TIMESTAMP, ["2024-02-29 23:59:59.999999"]),
        (
            ["1/13/2024 12:05 AM", "2024-01-13"],
            TIMESTAMP,
            ["2024-01-13 00:05:00", "2024-01-13 00:00:00"],
        ),
        (
            ["2024-01-01T05:30+05:30", "2024-01-01 00:00Z"],
            TIMESTAMPTZ,
            ["2024-01-01 00:00:00+00"] * 2,
        ),
    ],
)
def test_a_column_gets_the_narrowest_type_that_holds_it(load, written, kind, stored):
    assert load(one_column(written))[0]["v"] == (kind, stored or written)


@pytest.mark.parametrize(
    ("usual", "odd"),
    [("1", odd) for odd in ("007", "+4930123", "12E3", "１２", "n/a", "1e+9999", "9" * 1001, "(5)")]
    + [
        ("2024-01-02", odd)
        for odd in ("0000-00-00", "2023-02-29", "1/2/24", "2024-01-02 24:00", "2024-01-02T10:00Z")
    ]
    + [("2024-01-02 10:00", f"2024-01-02 {odd}") for odd in ("23:59:60", "10:00:00.1234567")],
    ids=lambda value: value[:20],
)
def test_one_value_that_would_change_keeps_its_column_text(load, usual, odd):
    columns, notes = load(one_column([usual] * 300 + [odd]))
    assert columns["v"] == ("text", [usual] * 300 + [odd])
    assert f"'v' stays text: line 302 has '{odd[:40]}" in notes


@pytest.mark.parametrize(
    ("value", "delimiter", "choices"),
    [
        ("01/02/2024", ",", {"--dates dmy": "2024-02-01", "--dates mdy": "2024-01-02"}),
        ("1,234", ",", {"--decimal point": "1234", "--decimal comma": "1.234"}),
        ("1.234", ";", {"--decimal point": "1.234", "--decimal comma": "1234"}),
    ],
)
def test_an_ambiguous_value_is_not_guessed(load, value, delimiter, choices):
    content = one_column([value], delimiter)
    columns, notes = load(content)
    assert columns["v"] == ("text", [value]) and f"line 2 has '{value}'" in notes
    for option, stored in choices.items():
        assert option in notes and load(content, *option.split())[0]["v"][1] == [stored]


PLAIN = 'id,text\n1,"café, ""x"""\n2,two\n'


@pytest.mark.parametrize(
    ("content", "options", "note"),
    [
        (PLAIN.replace("\n", "\r\n").encode("utf-8-sig"), "", ""),
        (PLAIN.replace("\n", "\r").rstrip(), "", ""),
        ('id\ttext\n1\t"café, ""x"""\n2\ttwo\n'.encode("utf-16"), "", ""),
        (PLAIN.encode("cp1252"), "--encoding cp1252", ""),
        ('id;text;\n1;"café, ""x""";\n;;\n \n2;two;\n\n', "", ""),
        ('sep=:\nid:text\n1:"café, ""x"""\n2:two\n', "", ""),
        ('id, text\n1, "café, ""x"""\n2, two\n', "", ""),
        (f"Report,\n,\n{PLAIN}", "", "Line 3 is taken as the header"),
        (f"Exported,today\n{PLAIN}", "--header 2", ""),
    ],
)
def test_a_table_loads_alike_however_it_is_saved(load, content, options, note):
    columns, notes = load(content, *options.split())
    assert columns == {"id": ("bigint", ["1", "2"]), "text": ("text", ['café, "x"', "two"])}
    assert note in notes if note else not notes


def test_options_settle_what_the_file_does_not_say(load):
    options = ("--header", "0", "--no-quotes", "--null", r"\N", "--delimiter", "tab")
    assert load('1\t"a" b\n\\N\t"c\n3\n', *options) == (
        {"column_1": ("bigint", ["1", None, "3"]), "column_2": ("text", ['"a" b', '"c', None])},
        "Line 3 has only 1 of the 2 fields. In rows like it, the rest are NULL.",
    )


def test_random_text_comes_back_unchanged(load, tmp_path):
    chance = random.Random(1)
    pieces = [*"a,;\t\"'\\%\r\n é😀", "\\N", "\n\\.\n", "NULL"]
    rows = [["a" + "".join(chance.choices(pieces, k=8)) for _ in "xy"] for _ in range(300)]
    expected = {name: ("text", [row[i] for row in rows]) for i, name in enumerate("xy")}
    for dialect in ("excel", "excel-tab"):
        with (tmp_path / "written").open("w", newline="") as file:
            csv.writer(file, dialect).writerows([["x", "y"], *rows])
        assert load((tmp_path / "written").read_bytes())[0] == expected
    assert load("".join(json.dumps({"x": x, "y": y}) + "\n" for x, y in rows))[0] == expected


def test_json_keeps_its_kinds_and_every_digit(load):
    columns, _ = load(
        '{"n": 1e2, "zip": "12345", "tags": ["a,\\"b"], "doc": {"x": [0.10000000000000000001]}}\n\n'
        '{"n": 18446744073709551617, "zip": "", "tags": [], "doc": [1], "late": true, "no": null}\n'
    )
    assert columns == {
        "n": ("numeric", ["100", "18446744073709551617"]),
        "zip": ("text", ["12345", ""]),
        "tags": ("text[]", ['{"a,\\"b"}', "{}"]),
        "doc": ("jsonb", ['{"x": [0.10000000000000000001]}', "[1]"]),
        "late": ("boolean", [None, "true"]),
        "no": ("text", [None, None]),
    }


def test_every_column_gets_a_name_of_its_own(load):
    long = "é" * 40
    columns, notes = load(f'a,a,,ctid,"two\nlines\x1b",{long}1,{long}2\n' + "x," * 6 + "x\n")
    assert list(columns) == [
        "a",
        "a_2",
        "column_3",
        "ctid_2",
        "two lines",
        long[:31],
        long[:30] + "_2",
    ]
    assert "Column 4, 'ctid', is named 'ctid_2'" in notes and "\x1b" not in notes


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (one_column(["Paris"] * 3 + ["paris "]), "both 'Paris' and 'paris '"),
        (one_column(["45293", "45376.5"]), "a spreadsheet's dates"),
        (one_column(["1", "n/a"]), "name it with --null"),
        (one_column(["apples", "Total"]), "Line 3 looks like totals"),
        ('{"n": "12"}', "a string in the JSON"),
    ],
)
def test_what_may_surprise_is_pointed_out(load, content, note):
    assert note in load(content)[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("a,b\n", "there are no rows"),
        ("x,1\ny,2\n", "line 1 has '1' where a column's name should be.*--header 0"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4 has 3 fields, but the table has 2"),
        ('a,b\n1,2\n3,"open\n4,5\n', "line 3 has a quoted value that is not closed"),
        ("a,b\n1,x\0\n", "line 2 has a NUL"),
        (b"a,b\n" + b"1,x\n" * 5000 + b"2,caf\xe9\n", "line 5002 is not utf-8.*--encoding"),
        (gzip.compress(b"a,b\n"), "gzip"),
        (b"PK\3\4", "workbook"),
        ("a," * 1600 + "a\n", "over 1,600 columns"),
        ("a," * 1500 + "a\n" + "1," * 1500 + "1\n", "refused .*row is too big"),
        ('{"a": 1}\n{"a": \n', "line 2 is not JSON"),
        ('{"a": 1}\n[1]\n', "line 2 is not an object"),
        ('{"a": 1, "a": 2}\n', "line 1 has the key 'a' twice"),
        ('{"a": "\\\\u0000"}\n{"a": "\\u0000"}\n', "line 2 has .u0000"),
        ('{"a": "\\ud83d\\ude00"}\n{"a": ["\\ud83d"]}\n', "line 2 has .* half of a surrogate"),
        ('{"a": [1]}\n{"a": [NaN]}\n', "refused row 2"),
        ('{"a":' + "[" * 101 + "]" * 101 + "}", "more than 100 levels"),
        ('{"a":' + "[" * 100_000, "more than 100 levels"),
        ("".join(f'{{"k{n}": null}}\n' for n in range(1601)), "by line 1601 .* different keys"),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_a_file_that_cannot_load_gets_the_cause(load, content, message):
    with pytest.raises(FileError, match=message):
        load(content)


def test_a_wide_table_is_indexed_as_far_as_an_index_goes(tmp_path):
    rows = [[f"n{i}" for i in range(40)] + ["code", "day", "words"]]
    rows += [[n] * 40 + [f"c{n}", f"2024-01-0{n}", f"some {n} words"] for n in range(1, 9)]
    (tmp_path / "wide.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    parser = argparse.ArgumentParser()
    add_options(parser)
    table = FileTable(parser.parse_args([], argparse.Namespace(file=tmp_path / "wide.csv")))
    choice = choose_index("items", table.columns, [])
    assert (choice.layout.texts, choice.layout.time) == (["words"], "day")
    assert (len(choice.fields), len(choice.left_out)) == (31, 11)
    assert choose_index("items", table.columns, ["code"]).layout.texts == ["code"]
    with pytest.raises(FileError, match="'day', but the text columns are"):
        choose_index("items", table.columns, ["day"])
    with pytest.raises(FileError, match="no column has text"):
        choose_index("items", table.columns[:40], [])


def test_the_demo_shows_progress_and_searches_whatever_the_names(pytestconfig, tmp_path):
    with (tmp_path / "odd names.csv").open("w", newline="") as file:
        rows = [(f"it's leaking {n}", "ab"[n % 2], f"2024-01-{n % 28 + 1}") for n in range(2000)]
        csv.writer(file).writerows([('x"); DROP TABLE items; --', "100% :a \\q", "order"), *rows])
    build = pytestconfig.getoption("build").resolve()
    command = [sys.executable, "-m", "contrib.demo", "--build", build, file.name]
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=terminal, text=True
    ) as demo:
        os.close(terminal)
        shown = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as reader:  # until it is hung up
            while block := reader.read(4096):
                shown += block
        printed = demo.stdout.read()
    assert demo.returncode == 0, shown
    assert b"Reading: 100%" in shown and b"Loading: 100%" in shown
    assert (
        "CREATE INDEX ON items\nUSING winnow (\n"
        """  "x""); DROP TABLE items; --" winnow.text_ops(language='english'),\n"""
        '  "order",\n  "100% :a \\q" winnow.keyword_ops);'
    ) in printed
    assert printed.count("(10 rows)") == printed.count("Winnow Search") == 2
    assert '2000 | [{"count": 1000, "value": "a"}' in printed and "Winnow Aggregate" in printed
