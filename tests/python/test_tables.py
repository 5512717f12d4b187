"""JSON Lines, CSV and TSV, as programs and spreadsheets save them."""

import codecs
import csv
import gzip
import io
import json
from collections.abc import Callable
from pathlib import Path

import pytest
import zstandard

from support import METRO, RICE, RIVER, Row, dedup, json_lines, refusal, run, table, texts, write

EXPECTED = {"001": RIVER, "002": RICE, "010": METRO}
ROWS = [{"id": key, "text": text} for key, text in EXPECTED.items()]


def delimited(separator: str = ",", header: tuple[str, str] = ("id", "text")) -> str:
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([header, *EXPECTED.items()])
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("excel-utf8.csv", delimited().encode("utf-8-sig")),
        ("excel-ansi.CSV", delimited().encode("gbk")),
        ("excel-unicode.tsv", codecs.BOM_UTF16_LE + delimited("\t").encode("utf-16-le")),
        ("semicolons.csv", ("sep=;\r\n" + delimited(";")).encode()),
        (
            "titled.csv",
            ("2024年度申报汇总表,\r\n,\r\n" + delimited(header=(" ID ", "Ｔext")) + ",\r\n").encode("gb18030"),
        ),
        ("packed.csv.gz", gzip.compress(delimited().encode("gb18030"))),
        ("plain.jsonl", json_lines(ROWS).encode()),
        ("escaped.ndjson", "\n\n".join(map(json.dumps, ROWS)).encode()),
        ("notepad.jsonl", json_lines(ROWS).replace("\n", "\r\n").encode("utf-8-sig")),
        ("powershell.jsonl", json_lines(ROWS).encode("utf-16")),
        ("joined.jsonl.gz", b"".join(gzip.compress(json_lines([row]).encode()) for row in ROWS)),
        ("joined.jsonl.zst", b"".join(zstandard.compress(json_lines([row]).encode()) for row in ROWS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_form_gives_the_same_rows(name: str, content: bytes) -> None:
    assert texts(write(name, content)) == EXPECTED


def test_gb18030_with_little_chinese() -> None:
    english = "A study of soil and water. " * 200
    assert texts(write("a.csv", f"id,text\n1,黄河 {english}\n2,{RIVER}\n".encode("gb18030")))["2"] == RIVER


def test_utf16_without_a_mark_needs_its_name() -> None:
    path = write("a.csv", delimited().encode("utf-16-le"))
    assert "--encoding" in refusal(path)
    assert texts(path, "--encoding", "utf-16le") == EXPECTED


def test_quotes_in_a_plain_tsv_are_text() -> None:
    assert texts(write("a.tsv", f'id\ttext\n1\t"黄河"治理\n2\t{METRO}\n')) == {"1": '"黄河"治理', "2": METRO}


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("a.csv", lambda rows: "id,text\n" + "".join(f"{row['id']},{row['text']}\n" for row in rows)),
        ("a.jsonl", json_lines),
    ],
)
def test_bad_bytes_spoil_only_their_row(name: str, spell: Callable[[object], str], encoding: str) -> None:
    rows = [{"id": 1, "text": RIVER * 20}, {"id": 2, "text": "坏@字"}, {"id": 3, "text": METRO}]
    path = write(name, spell(rows).encode(encoding).replace(b"@", b"\xff"))
    assert [row["status"] for row in dedup(path, "--write-kept")] == ["ok", "unreadable", "ok"]
    assert list(table("out", "kept")[0]) == ["id", "text"]


def test_damage_at_the_start_is_never_read_as_another_encoding() -> None:
    path = write("a.csv", f"id,text\n1,坏@字\n2,{RIVER}\n3,{METRO}\n".encode().replace(b"@", b"\xff"))
    assert "--encoding" in refusal(path)
    assert [row["status"] for row in dedup(path, "--encoding", "utf-8")] == ["unreadable", "ok", "ok"]


def test_a_replacement_character_in_crawled_text_is_text() -> None:
    text = RIVER + "\ufffd"
    inputs = [write("a.jsonl", json_lines([{"id": "a", "text": text}])), write("b.csv", f"id,text\nb,{text}\n")]
    assert [(row["status"], row["cluster_id"]) for row in dedup(*inputs)] == [("ok", "a"), ("ok", "a")]


def test_json_keeps_its_types_and_dots_reach_into_objects() -> None:
    rows: list[Row] = [{"id": 7, "page": {"body": RIVER}, "views": 3}, {"id": 8, "page": None}, {"id": 9, "views": 1.5}]
    found = dedup(write("a.jsonl", json_lines(rows)), "--text-column", "page.body", "--carry", "views")
    assert [(row["id"], row["status"], row["views"]) for row in found] == [
        (7, "ok", 3.0),
        (8, "empty", None),
        (9, "empty", 1.5),
    ]


def test_a_folder_of_parts_with_an_empty_one() -> None:
    write("export/day=1/part-0.csv", "")
    write("export/day=2/part-0.csv", delimited())
    write("export/_SUCCESS", "")
    found = dedup("export", "--carry", "day", "--write-kept")
    assert [(row["id"], row["day"], row["source_row"]) for row in found] == [
        ("001", "2", 0),
        ("002", "2", 1),
        ("010", "2", 2),
    ]


@pytest.mark.parametrize(
    "dates", [("2024/9/30", "2024/10/1"), ("2024年9月30日", "2024年10月1日"), ("5 Mar 2024", "20 Nov 2024")]
)
def test_dates_are_ranked_as_dates(dates: tuple[str, str]) -> None:
    path = write("a.csv", f"id,text,date\nold,{RIVER},{dates[0]}\nnew,{RIVER},{dates[1]}\n")
    assert [row["cluster_id"] for row in dedup(path, "--keep", "max:date")] == ["new", "new"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "编号,摘要\n1,文字\n", "its columns are 编号, 摘要"),
        ("a.csv", "id,text\n1,一,二\n", "row 1: it has 3 cells"),
        ("a.csv", 'id,text\n1,一\n2,"二\n3,三\n', "row 2: a quote opens here and is never closed"),
        ("a.csv", "id,text\n,一\n", "row 1: it has no id"),
        ("a.csv", "id,text,text\n1,一,二\n", "two columns are named"),
        ("a.json", json.dumps(ROWS), "one whole object on each line"),
        ("a.jsonl", '{"id": 1, "text": NaN}', "JSON has no NaN"),
        ("a.jsonl.gz", gzip.compress(json_lines(ROWS).encode())[:-20], "a.jsonl.gz"),
        ("a.parquet", "PAR1 cut short", "not a whole, readable Parquet file"),
    ],
    ids=range(9),
)
def test_bad_files_are_refused_with_the_cause(name: str, content: bytes | str, cause: str) -> None:
    assert cause in refusal(write(name, content))


def test_many_threads_that_all_meet_bad_rows_stop() -> None:
    path = write("a.jsonl", json_lines([{"text": METRO}] * 100_000))
    assert 'has no column "id"' in refusal(path, "--threads", 16, "--memory", "16GiB")


def test_a_file_of_pairs_keeps_its_columns() -> None:
    path = write("pairs.csv", f"text_a,text_b,score\n{RIVER},{RIVER},5\n{RIVER},{METRO},0\n".encode("gb18030"))
    run("compare", "--pairs", path, "--out", Path("out/scored/part-0.parquet"))
    scored = [(row["text_a"], row["input_score"], row["relation"]) for row in table("out", "scored")]
    assert scored == [(RIVER, "5", "exact"), (RIVER, "0", "different")]
