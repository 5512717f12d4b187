"""The same job on a Spark master with two workers."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from servers import ACCESS_KEY, SECRET_KEY, Cluster, Store, stop
from support import PATIENCE, RIVER, Row, command, environment, run, tables, wait_until, write, write_corpus


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    started = Cluster(tmp_path_factory.mktemp("spark"))
    try:
        started.add_workers(2)
        yield started
    finally:
        started.stop()


def command_lines(process: subprocess.Popen[bytes]) -> Iterator[tuple[psutil.Process, list[str]]]:
    """Those of all that a process started."""
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            yield child, child.cmdline()


def test_on_a_folder(cluster: Cluster, corpus: Path, job_flags: list[str], local_tables: dict[str, list[Row]]) -> None:
    log = run("dedup", corpus, "--out", "结果 1", *job_flags, *cluster.flags, env=cluster.env).stderr
    assert tables("结果 1") == local_tables
    assert "score: " in log


def test_on_s3_with_an_index_and_no_secret_in_sight(cluster: Cluster, store: Store, corpus: Path) -> None:
    bucket, earlier = store.new_bucket(), write_corpus(Path("earlier"), 1, first_id=100_000)
    index = ["--index", f"s3://{bucket}/index", "--single-writer"]
    run("dedup", earlier, "--out", "local0", "--index", "index")
    run("dedup", corpus, "--out", "local1", "--index", "index")
    run("dedup", earlier, "--out", "remote0", *index, env=store.env)

    job = command("dedup", store.upload(corpus, bucket, "news"), "--out", f"s3://{bucket}/out", *index, *cluster.flags)
    seen: set[str] = set()
    with Path("job.log").open("wb") as log:
        process = subprocess.Popen(job, env=environment(cluster.env | store.env), stderr=log)

    def watch() -> bool:
        seen.update(" ".join(line) for root in [process, *cluster.workers] for _, line in command_lines(root))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.5)
        return process.poll() is not None

    try:
        wait_until(watch, "the job")
    finally:
        stop(process)
    assert process.returncode == 0, Path("job.log").read_text()
    out = store.download(bucket, "out")
    assert tables(out) == tables("local1")
    assert any(pair["origin_a"] == "index" for pair in tables(out)["pairs"])
    run("index", "verify", f"s3://{bucket}/index", env=store.env)

    logs = [Path("job.log"), out / "run.json", *cluster.folder.glob("*.log"), *cluster.folder.rglob("stderr")]
    shown = "\n".join([*seen, *(path.read_text() for path in logs)])
    assert ACCESS_KEY not in shown and SECRET_KEY not in shown


def test_bad_input_is_reported_as_it_is_locally(cluster: Cluster) -> None:
    write("表.csv", f"id,正文\n1,{RIVER}\n")
    message = run("dedup", "表.csv", "--out", "out", *cluster.flags, env=cluster.env, status=2).stderr
    assert 'has no column "text"; its columns are id, 正文' in message
    assert "Traceback" not in message


def test_a_worker_killed_in_the_middle_of_a_stage(
    cluster: Cluster, corpus: Path, job_flags: list[str], local_tables: dict[str, list[Row]]
) -> None:
    job = subprocess.Popen(
        command("dedup", corpus, "--out", "out", *job_flags, *cluster.flags), env=environment(cluster.env)
    )

    def kill_a_worker_that_makes_keys() -> bool:
        assert job.poll() is None, "the job ended before a worker could be killed"
        for worker in cluster.workers:
            for task, line in command_lines(worker):
                if "task" in line and "keys" in line:
                    task.suspend()
                    stop(worker)
                    return True
        return False

    try:
        wait_until(kill_a_worker_that_makes_keys, "a task to kill")
        assert job.wait(PATIENCE) == 0
    finally:
        stop(job)
    assert tables("out") == local_tables


def test_missing_spark_is_named() -> None:
    job = ["dedup", write("a.txt", RIVER), "--out", "out", "--spark", "local"]
    assert "spark-submit is neither on PATH" in run(*job, env={"PATH": str(Path.cwd())}, status=2).stderr


def test_a_failure_of_spark_shows_its_last_words() -> None:
    write("bin/spark-submit", "#!/bin/sh\nprintf 'GBK: \\264\\355\\nno Java here\\n' >&2\nexit 3\n").chmod(0o755)
    job = ["dedup", write("a.txt", RIVER), "--out", "out", "--spark", "local"]
    assert "no Java here" in run(*job, env={"PATH": str(Path("bin").resolve())}, status=1).stderr
