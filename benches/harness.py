"""Runs whole processes and measures them."""

import dataclasses
import json
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

ROOT = pathlib.Path(__file__).resolve().parent.parent
BINARY = os.environ.get("LEITONG", str(ROOT / "target/release/leitong"))
_scratch = tempfile.TemporaryDirectory(prefix="leitong-bench-")
SCRATCH = pathlib.Path(_scratch.name)
Argument = str | int | pathlib.Path

# A child's peak memory starts from its parent's, so a small process of its own starts and measures the command.
MEASURE = """
import json, os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
seconds, read = time.perf_counter() - started, int(open(f"/proc/{child.pid}/io").readline().split()[1])
_, status, usage = os.wait4(child.pid, 0)
print(json.dumps([seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, read]))
sys.exit(status != 0)
"""


@dataclasses.dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    core_seconds: float
    peak_mib: float
    bytes_read: int

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.core_seconds:7.2f} core-s {self.peak_mib:6.0f} MiB"


def measure(*command: Argument) -> Cost:
    return Cost(*json.loads(subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *map(str, command)])))


def job(
    inputs: Sequence[Argument], *flags: Argument, name: str = "out", verb: str = "dedup"
) -> tuple[Cost, pathlib.Path]:
    """Runs leitong into a fresh output folder."""
    out = SCRATCH / name
    shutil.rmtree(out, ignore_errors=True)
    return measure(BINARY, verb, *inputs, "--out", out, "--quiet", *flags), out


def best(inputs: Sequence[Argument], *flags: Argument, verb: str = "dedup") -> Cost:
    return min(job(inputs, *flags, verb=verb)[0] for _ in range(3))


def record(out: pathlib.Path) -> Any:
    return json.loads((out / "run.json").read_text(encoding="utf-8"))


def write_corpus(name: str, texts: Sequence[str], ids: Sequence[str] | None = None) -> pathlib.Path:
    path = SCRATCH / f"{name}.parquet"
    table = pa.table({"id": ids or [str(i) for i in range(len(texts))], "text": pa.array(texts, pa.large_string())})
    pq.write_table(table, path, compression="zstd", row_group_size=4096)
    return path


def texts_of(corpus: pathlib.Path) -> list[str]:
    texts: list[str] = pq.read_table(corpus, columns=["text"])["text"].to_pylist()
    return texts


def clusters(out: pathlib.Path) -> dict[str, str]:
    table = pq.read_table(out / "documents", columns=["id", "cluster_id"]).to_pydict()
    return dict(zip(table["id"], table["cluster_id"], strict=True))


def show(label: str, value: object) -> None:
    print(f"{time.strftime('%H:%M:%S')}  {label:<46} {value}", flush=True)
