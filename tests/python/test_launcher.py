"""The plan, next, task and commit commands, as a launcher other than Spark calls them."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support import PATIENCE, RIVER, Row, command, environment, run, tables, write, write_corpus


def stages(work: str) -> Iterator[tuple[str, list[int]]]:
    while (step := json.loads(run("next", work).stdout))["stage"]:
        yield step["stage"], step["tasks"]


def run_each_task_twice_at_once(*arguments: object) -> None:
    work = run("plan", *arguments).stdout.strip()
    for stage, tasks in stages(work):
        twins = [subprocess.Popen(command("task", work, stage, *tasks), env=environment()) for _ in range(2)]
        assert [twin.wait(PATIENCE) for twin in twins] == [0, 0]
    run("commit", work)


def test_tasks_run_twice_at_once(corpus: Path, job_flags: list[str], local_tables: dict[str, list[Row]]) -> None:
    run_each_task_twice_at_once(corpus, "--out", "out", *job_flags)
    assert tables("out") == local_tables
    assert run("plan", corpus, "--out", "out", *job_flags).stdout == ""


def test_tasks_run_twice_at_once_add_to_an_index_once() -> None:
    nights = [write_corpus(Path("night0"), 600), write_corpus(Path("night1"), 900, first_id=1000)]
    for night in nights:
        run("dedup", night, "--out", f"local/{night}", "--index", "local/index")
        run_each_task_twice_at_once(night, "--out", f"twice/{night}", "--index", "twice/index")
        assert tables(f"twice/{night}") == tables(f"local/{night}")
    run("index", "verify", "twice/index")
    assert any(pair["origin_a"] == "index" for pair in tables("twice/night1")["pairs"])


def test_steps_out_of_order_are_refused() -> None:
    work = run("plan", write_corpus(Path("news"), 30), "--out", "out").stdout.strip()
    assert "stage read is not done" in run("task", work, "keys", 0, status=2).stderr
    assert "there is no task 5" in run("task", work, "read", 5, status=2).stderr
    assert "are not done" in run("commit", work, status=2).stderr
    assert "there is no plan here" in run("next", "elsewhere", status=2).stderr
    assert not Path("out/_SUCCESS").exists()


def test_a_machine_that_cannot_see_a_document_fails_its_task() -> None:
    document = write("folder/a.txt", RIVER)
    work = run("plan", "folder", "--out", "out").stdout.strip()
    document.unlink()
    assert "a.txt" in run("task", work, "read", 0, status=2).stderr
