"""Inputs, work files, output and index on an S3-compatible server."""

import gzip
import random
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from servers import ACCESS_KEY, SECRET_KEY, Store, object_store, store_environment
from support import METRO, RIVER, Row, article, json_lines, record, run, table, tables, write, write_corpus


def test_the_output_is_the_local_one(
    store: Store, corpus: Path, job_flags: list[str], local_tables: dict[str, list[Row]]
) -> None:
    bucket = store.new_bucket()
    job = ["dedup", store.upload(corpus, bucket, "新闻 2024"), "--out", f"s3://{bucket}/out", *job_flags]
    log = run(*job, env=store.env).stderr
    out = store.download(bucket, "out")
    assert tables(out) == local_tables
    assert sorted(path.name for path in out.iterdir()) == ["_SUCCESS", "documents", "kept", "pairs", "run.json"]
    assert all(key not in log + str(record(out)) for key in (ACCESS_KEY, SECRET_KEY))
    assert "Nothing to do" in run(*job, env=store.env).stderr


def test_an_index_needs_the_word_of_a_single_writer(store: Store) -> None:
    bucket = store.new_bucket()
    index = f"s3://{bucket}/index"
    nights = [write_corpus(Path("night0"), 30), write_corpus(Path("night1"), 60, first_id=1000)]
    refused = run("dedup", nights[0], "--out", "refused", "--index", index, env=store.env, status=2)
    assert "--single-writer" in refused.stderr
    for night in nights:
        run("dedup", night, "--out", f"local/{night}", "--index", "index")
        run("dedup", night, "--out", f"remote/{night}", "--index", index, "--single-writer", env=store.env)
        assert tables(f"remote/{night}") == tables(f"local/{night}")
    run("index", "verify", index, env=store.env)


def test_a_large_work_file_is_written_in_parts(store: Store) -> None:
    bucket, book = store.new_bucket(), article(random.Random(1), 3000)
    write("books.jsonl", json_lines([{"id": number, "text": book} for number in range(70)]))
    remote_work = ["--work-dir", f"s3://{bucket}/work", "--checkpoint-after", 0]
    run("dedup", "books.jsonl", "--out", "out", "--pipeline", "copies", *remote_work, env=store.env)
    assert [row["cluster_id"] for row in table("out", "documents")] == [0] * 70
    assert any(bucket in line and "partNumber=2" in line for line in store.log.read_text().splitlines())
    assert store.client.list_objects_v2(Bucket=bucket)["KeyCount"] == 0


def test_a_glob_and_a_compressed_file(store: Store) -> None:
    for day, text in enumerate([RIVER, METRO, RIVER]):
        write(f"crawl/day={day}/part.jsonl.gz", gzip.compress(json_lines([{"id": day, "text": text}]).encode()))
    url = store.upload(Path("crawl"), store.new_bucket(), "crawl")
    run("dedup", f"{url}/day=[02]/*.gz", "--out", "out", "--carry", "day", env=store.env)
    assert [(row["day"], row["keep"]) for row in table("out", "documents")] == [("0", True), ("2", False)]


def test_the_markers_of_folders_are_no_documents(store: Store) -> None:
    bucket = store.new_bucket()
    for key, body in {"docs/": "", "docs/2024/": "", "docs/2024/a.txt": RIVER, "docs/b.txt": ""}.items():
        store.client.put_object(Bucket=bucket, Key=key, Body=body.encode())
    run("dedup", f"s3://{bucket}/docs", "--out", "out", env=store.env)
    assert {row["id"]: row["status"] for row in table("out", "documents")} == {"2024/a.txt": "ok", "b.txt": "empty"}


def test_the_endpoint_may_be_that_of_s3_alone(store: Store) -> None:
    url = store.upload(write("docs/a.txt", RIVER).parent, store.new_bucket(), "docs")
    env = store.env | {"AWS_ENDPOINT_URL_S3": store.env["AWS_ENDPOINT_URL"], "AWS_ENDPOINT_URL": "https://127.0.0.1:1"}
    run("dedup", url, "--out", "out", env=env)
    assert [row["id"] for row in table("out", "documents")] == ["a.txt"]


def test_a_missing_bucket_is_named(store: Store) -> None:
    local = write("a.txt", RIVER)
    for source, out in [("s3://absent/news", "out"), ("s3://absent/a.parquet", "out"), (local, "s3://absent/out")]:
        assert "there is no bucket absent" in run("dedup", source, "--out", out, env=store.env, status=2).stderr


@pytest.mark.parametrize("keys", [{}, {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}])
def test_without_credentials_nothing_is_asked(store: Store, keys: dict[str, str]) -> None:
    env = {key: value for key, value in store.env.items() if "KEY" not in key} | keys
    requests = store.log.read_text()
    assert "no credentials" in run("dedup", "s3://news/all", "--out", "out", env=env, status=2).stderr
    assert store.log.read_text() == requests


def test_bad_credentials_are_named_and_not_shown() -> None:
    with object_store(Path.cwd(), {"INITIAL_NO_AUTH_ACTION_COUNT": "0"}) as strict:
        message = run("dedup", "s3://news/all", "--out", "out", env=strict.env, status=2).stderr
    assert "refused the credentials" in message
    assert ACCESS_KEY not in message and SECRET_KEY not in message


@contextmanager
def store_whose_reads_fail(size: int, code: str) -> Iterator[dict[str, str]]:
    """Has an object at every key, but answers each read with an error that quotes the secret."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status: int, length: int) -> None:
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.send_header("Last-Modified", "Tue, 05 Mar 2024 08:00:00 GMT")
            self.send_header("ETag", '"1"')
            self.end_headers()

        def do_HEAD(self) -> None:
            self.answer(200, size)

        def do_GET(self) -> None:
            body = f"<Error><Code>{code}</Code><Token>{SECRET_KEY}</Token></Error>".encode()
            self.answer(400, len(body))
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever).start()
        try:
            yield store_environment(server.server_port)
        finally:
            server.shutdown()


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv.gz", "a.xlsx", "a.parquet", "a.txt"])
@pytest.mark.parametrize(
    ("code", "status", "cause"),
    [("RequestTimeout", 1, "RequestTimeout"), ("ExpiredToken", 2, "refused the credentials")],
)
def test_a_failure_of_the_store_is_not_blamed_on_the_file(name: str, code: str, status: int, cause: str) -> None:
    with store_whose_reads_fail(5 << 20, code) as env:
        message = run("dedup", f"s3://news/{name}", "--out", "out", env=env, status=status).stderr
    assert cause in message
    assert "export it again" not in message and SECRET_KEY not in message
