"""The tables load in DuckDB and pyarrow, and docs/output.md is right about them."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from support import METRO, RIVER, ROOT, record, run, table

PAGE = (ROOT / "docs/output.md").read_text(encoding="utf-8")
MOMENT = datetime(2024, 3, 5, 8, 30)


def query(heading: str) -> list[tuple[Any, ...]]:
    """Runs the SQL under a heading of the page."""
    found = re.search(rf"### {heading}\n.*?```sql\n(.*?)```", PAGE, re.DOTALL)
    assert found, heading
    return duckdb.connect().execute(found[1]).fetchall()


def is_portable(kind: pa.DataType) -> bool:
    if pa.types.is_nested(kind):
        return all(is_portable(kind.field(at).type) for at in range(kind.num_fields))
    if pa.types.is_timestamp(kind):
        return kind.unit in ("ms", "us")
    plain = [pa.bool_(), pa.float32(), pa.float64(), pa.string(), pa.binary(), pa.date32()]
    return bool(kind in plain or pa.types.is_signed_integer(kind) or pa.types.is_decimal128(kind))


def news(name: str, ids: list[int], texts: list[str], sources: list[str]) -> str:
    pq.write_table(pa.table({"id": ids, "text": texts, "source": sources}), name)
    return name


def check_parts(out: str) -> None:
    for part in Path(out).glob("*/*.parquet"):
        file = pq.ParquetFile(part)
        assert [field for field in file.schema_arrow if not is_portable(field.type)] == []
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        assert {group.column(0).compression for group in groups} <= {"ZSTD"}
        assert len(duckdb.connect().execute("FROM read_parquet(?)", [str(part)]).fetchall()) == len(file.read())


def test_awkward_types_come_out_portable() -> None:
    awkward = {
        "big": pa.array([2**64 - 1, 0], pa.uint64()),
        "nanos": pa.array([MOMENT, None], pa.timestamp("ns")),
        "category": pa.array(["甲", "乙"]).dictionary_encode(),
        "nothing": pa.nulls(2),
        "clock": pa.array([MOMENT.time(), None], pa.time64("ns")),
        "counts": pa.array([[1], []], pa.large_list(pa.uint8())),
        "nested": pa.array([{"at": MOMENT}, None], pa.struct([("at", pa.timestamp("ns"))])),
        "labels": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.uint16())),
    }
    source = {"id": pa.array([1, 2], pa.uint32()), "text": pa.array([RIVER, METRO], pa.large_string()), **awkward}
    pq.write_table(pa.table(source), "a.parquet")
    run("dedup", "a.parquet", "--out", "out", "--write-kept", *(f"--carry={name}" for name in awkward))
    check_parts("out")
    expected = [2**64 - 1, MOMENT, "甲", None, "08:30:00", [1], {"at": MOMENT}, [("a", 1)]]
    for name in ["documents", "kept"]:
        assert [table("out", name)[0][column] for column in awkward] == expected
    assert table("out", "pairs") == []


def test_the_page_names_every_column_and_key() -> None:
    source = news("a.parquet", [1, 2], [RIVER, RIVER], ["a", "b"])
    run("dedup", source, "--out", "out", "--pipeline", "audit", "--field", "source=0.1", "--index", "index")
    run("keywords", source, "--out", "words")
    for out in ["out", "words"]:
        check_parts(out)
        columns = {name for part in Path(out).glob("*/*.parquet") for name in pq.read_schema(part).names}
        assert [name for name in [*columns, *record(out)] if f"`{name}`" not in PAGE] == []


def test_the_queries_on_one_run() -> None:
    source = news("news.parquet", [1, 2, 3], [RIVER, METRO, RIVER], ["a", "b", "b"])
    run("dedup", source, "--out", "out", "--carry", "source")
    assert sorted(query("The clean corpus")) == [(1, RIVER, "a"), (2, METRO, "b")]
    assert query("Duplicates per source") == [("b", 2, 1, 0.5), ("a", 1, 0, 0.0)]


def test_the_query_on_several_nights() -> None:
    nights = {
        "2025-01-01": ([1, 2, 3], [RIVER, RIVER, METRO]),
        "2025-01-02": ([4], [METRO]),
        "2025-01-03": ([1], ["古籍修复离不开手工纸，而会造这种纸的作坊越来越少。"]),
    }
    for night, (ids, texts) in nights.items():
        source = news(f"{night}.parquet", ids, texts, ["a"] * len(ids))
        run("dedup", source, "--out", f"nights/night={night}", "--index", "index", "--batch", night)
    found = [(key, cluster, keep, str(night)) for key, cluster, keep, night in query("Several nights in one table")]
    assert sorted(found) == [
        (1, 1, True, "2025-01-03"),
        (2, 2, True, "2025-01-03"),
        (3, 3, True, "2025-01-01"),
        (4, 3, False, "2025-01-02"),
    ]
