"""The published lexicons and values, where LEITONG_TEST_DATA names a folder that has them."""

import functools
import http.server
import os
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import run

DATA = Path(os.environ.get("LEITONG_TEST_DATA", "")).resolve()
pytestmark = pytest.mark.skipif(not (DATA / "lexicons").is_dir(), reason="needs the published lexicons")


def test_liu_and_lis_tables_reproduce() -> None:
    run("lexicon", "import", "hownet2000", DATA / "lexicons/hownet2000", "--out", "lexicon")
    rows = [line.split("\t") for line in (DATA / "words/liu2002_tables.tsv").read_text("utf-8").splitlines()[1:]]
    pq.write_table(pa.table({"text_a": [row[0] for row in rows], "text_b": [row[1] for row in rows]}), "pairs.parquet")
    run("words", "--pairs", "pairs.parquet", "--out", "scored.parquet", "--method", "liu2002", "--lexicon", "lexicon")
    scores = pq.read_table("scored.parquet")["score"].to_pylist()
    assert sum(abs(score - float(row[2])) < 0.00051 for score, row in zip(scores, rows, strict=True)) >= 35


def test_openhownet_from_a_mirror_is_the_import_of_its_files() -> None:
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=str(DATA / "lexicons/openhownet"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run("lexicon", "get", "openhownet", "--out", "fetched", "--mirror", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    run("lexicon", "import", "openhownet", DATA / "lexicons/openhownet/hownet.txt", "--out", "imported")
    assert Path("fetched/openhownet.ltl").read_bytes() == Path("imported/openhownet.ltl").read_bytes()
