from collections.abc import Iterator
from pathlib import Path

import pytest

# Before the first import, so that its failed assertions show their values.
pytest.register_assert_rewrite("support")

from servers import Store, object_store  # noqa: E402
from support import Row, run, tables, write_corpus  # noqa: E402

# Enough for several tasks a stage, even on S3, where they are larger.
CORPUS_ROWS = 12_000


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_corpus(tmp_path_factory.mktemp("corpus") / "news", CORPUS_ROWS)


@pytest.fixture(scope="session")
def job_flags() -> list[str]:
    return ["--carry", "source", "--write-kept"]


@pytest.fixture(scope="session")
def local_tables(corpus: Path, job_flags: list[str]) -> dict[str, list[Row]]:
    """What one process makes of the corpus, which every other way of running must match."""
    out = corpus.parent / "out"
    run("dedup", corpus, "--out", out, *job_flags)
    found = tables(out)
    assert not any(row["keep"] for row in found["documents"][9::10])
    assert all(row["keep"] for row in found["documents"][1::10])
    return found


@pytest.fixture(scope="session")
def store(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Store]:
    with object_store(tmp_path_factory.mktemp("s3")) as started:
        yield started
