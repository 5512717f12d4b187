"""Models against PyTorch. These need a binary with the feature `models`, and tools/requirements.txt."""

import functools
import http.server
import itertools
import os
import threading
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers

from checkpoints import LABELS, checkpoint, cosines, exported, outputs, stretches
from support import METRO, RIVER, Row, dedup, json_lines, record, run, table, write

FIRST = ["今天天气很好", "银行下调了利率", RIVER, "一个人在弹吉他"]
SECOND = ["今天阳光明媚", "球队赢了比赛", METRO, "有人正在弹奏吉他"]
TAGGING: dict[str, Any] = {"id2label": dict(enumerate(LABELS))}
from_the_hub = pytest.mark.skipif(not os.environ.get("LEITONG_TEST_HUB"), reason="downloads models")


@pytest.fixture(scope="module")
def models(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("models")
    kinds = {"encoder": "Model", "classifier": "ForSequenceClassification", "tagger": "ForTokenClassification"}
    for family, (kind, head) in itertools.product(("Bert", "Albert"), kinds.items()):
        source = checkpoint(folder / f"{family}-{kind}.pt", family, head, **(TAGGING if kind == "tagger" else {}))
        exported(source, folder / f"{family}-{kind}")
    return folder


def compared(model: Path | str, first: list[str], second: list[str], *flags: object, **options: Any) -> list[Row]:
    pq.write_table(pa.table({"text_a": first, "text_b": second}), "pairs.parquet")
    run("compare", "--pairs", "pairs.parquet", "--out", "scored.parquet", "--model", model, *flags, **options)
    rows: list[Row] = pq.read_table("scored.parquet").to_pylist()
    return rows


def similarities(model: Path | str, first: list[str], second: list[str], **options: Any) -> Any:
    return pytest.approx([row["model_similarity"] for row in compared(model, first, second, **options)], abs=1e-3)


def tagged(model: Path, text: str) -> list[Row]:
    write("texts.jsonl", json_lines([{"id": 1, "text": text}]))
    run("keywords", "texts.jsonl", "--out", "words", "--overwrite", "--method=tagger", "--model", model, "--top=9999")
    found: list[Row] = table("words", "keywords")[0]["keywords"]
    assert found and all(text[row["start"] : row["end"]] == row["word"] for row in found)
    return found


def firsts(text: str, found: list[tuple[int, int]]) -> set[tuple[int, int]]:
    return set({text[start:end]: (start, end) for start, end in reversed(found)}.values())


def assert_tags(model: Path, text: str, labels: list[int]) -> None:
    """Each character of the text is a token, between the two that the tokenizer adds."""
    expected = stretches([LABELS[label] for label in labels[1:-1]], [(at, at + 1) for at in range(len(text))])
    assert {(row["start"], row["end"]) for row in tagged(model, text)} == firsts(text, expected)


@pytest.mark.parametrize("family", ["Bert", "Albert"])
def test_each_kind_agrees_with_pytorch(models: Path, family: str) -> None:
    assert cosines(models / f"{family}-encoder.pt", FIRST, SECOND) == similarities(
        models / f"{family}-encoder", FIRST, SECOND
    )
    _, logits = outputs(models / f"{family}-classifier.pt", "ForSequenceClassification", FIRST, SECOND)
    assert logits.softmax(1)[:, 1].tolist() == similarities(models / f"{family}-classifier", FIRST, SECOND)
    _, logits = outputs(models / f"{family}-tagger.pt", "ForTokenClassification", [RIVER])
    assert_tags(models / f"{family}-tagger", RIVER, logits[0].argmax(1).tolist())


def test_a_bilstm_and_crf_head_finds_the_best_path() -> None:
    source, text = checkpoint(Path("albert"), "Albert", "Model", **TAGGING), "黄河流域水土"
    head = torch.nn.ModuleDict(
        {"lstm": torch.nn.LSTM(32, 8, batch_first=True, bidirectional=True), "classifier": torch.nn.Linear(16, 3)}
    )
    start, steps, end = torch.randn(3) / 4, torch.randn(3, 3) / 4, torch.randn(3) / 4
    crf = {"crf.start_transitions": start, "crf.transitions": steps, "crf.end_transitions": end}
    torch.save(head.state_dict() | crf, "head.pt")
    emissions = head["classifier"](head["lstm"](outputs(source, "", [text])[1])[0])[0].detach()
    paths = torch.cartesian_prod(*[torch.arange(3)] * len(emissions))
    own = emissions[torch.arange(len(emissions)), paths].sum(1)
    best = paths[(start[paths[:, 0]] + own + steps[paths[:, :-1], paths[:, 1:]].sum(1) + end[paths[:, -1]]).argmax()]
    assert best.tolist() != emissions.argmax(1).tolist()
    assert_tags(exported(source, Path("model"), Path("head.pt")), text, best.tolist())


def test_a_long_text_is_tagged_to_its_end_with_offsets_into_the_original(models: Path) -> None:
    text = "　　𠮷ＡＢ臺灣\r\n" + "".join(map(chr, range(0x5000, 0x5700)))
    found = sorted((row["start"], row["end"]) for row in tagged(models / "Albert-tagger", text))
    assert found[-1][1] > len(text) - 30
    assert all(before[1] <= after[0] for before, after in itertools.pairwise(found))


def test_a_model_that_agrees_with_everything_settles_doubts_and_no_facts() -> None:
    source = checkpoint(Path("yes.pt"), "Albert", "ForSequenceClassification")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(source)
    model.classifier.bias.data = torch.tensor([-50.0, 50.0])
    model.save_pretrained(source)
    texts = [
        "国际油价本周大幅上涨",
        "国际油价本周大幅下跌",
        "乡村教师队伍建设问题的研究",
        "乡村教师队伍建设问题的相关研究",
    ]
    write("texts.jsonl", json_lines([{"id": at, "text": text} for at, text in enumerate(texts)]))
    assert [row["keep"] for row in dedup("texts.jsonl")] == [True] * 4
    assert [row["keep"] for row in dedup("texts.jsonl", "--model", exported(source, Path("yes")))] == [1, 1, 1, 0]
    assert record("out")["counts"]["pairs_sent_to_model"] == 1


def test_a_model_has_no_opinion_on_a_script_that_it_cannot_read(models: Path) -> None:
    rows = compared(models / "Bert-encoder", ["アメリカの旅", "今天天气很好"], ["フランスの旅", "今天阳光明媚"])
    assert [row["model_similarity"] is None for row in rows] == [True, False]


def test_keyword_pairs_is_the_mean_of_the_best_matches(models: Path) -> None:
    flags = ("--method", "keyword-pairs")
    _, logits = outputs(models / "Albert-classifier.pt", "ForSequenceClassification", ["水稻"], ["铁路"])
    rows = compared(models / "Albert-classifier", ["水稻", "水稻，铁路"], ["铁路", "铁路的水稻"], *flags)
    assert [row["score"] for row in rows] == pytest.approx([logits.softmax(1)[0, 1].item(), 1], abs=1e-3)


def test_the_articles_pipeline_takes_a_tagger_a_classifier_and_a_field(models: Path) -> None:
    rows = [(RIVER, "水利部"), (RIVER + "（责任编辑：王明）", "水利部"), (METRO, "交通部")]
    write("a.jsonl", json_lines([{"id": at, "text": text, "unit": unit} for at, (text, unit) in enumerate(rows)]))
    both = ("--model", models / "Albert-tagger", "--model", models / "Albert-classifier")
    found = dedup("a.jsonl", "--method=keyword-pairs", "--field=unit=0.3", "--threshold=0.3", *both)
    assert [row["cluster_id"] for row in found] == [0, 0, 2]
    assert (
        found[2]["keywords"] == [row["word"].replace("，", ",") for row in tagged(models / "Albert-tagger", METRO)][:10]
    )


def test_an_unsuitable_model_is_refused_before_any_work(models: Path) -> None:
    write("texts.jsonl", json_lines([{"id": 1, "text": RIVER}]))
    for name in ("config.json", "tokenizer.json"):
        write(f"broken/{name}", (models / "Bert-encoder" / name).read_bytes())
    cases = [
        (["dedup", "--model", "nowhere"], "no such folder"),
        (["dedup", "--model", "broken"], "no model.onnx"),
        (["dedup", "--method", "keyword-pairs"], "needs a --model"),
        (["keywords", "--method", "tagger", "--model", str(models / "Bert-encoder")], "BIO labels"),
    ]
    for (verb, *flags), words in cases:
        assert words in run(verb, "texts.jsonl", "--out", "out", *flags, status=2).stderr
    write("broken/model.onnx", b"not a graph")
    assert "cannot be used" in run("dedup", "texts.jsonl", "--out", "out", "--model", "broken", status=2).stderr
    assert not Path("out").exists()


def test_a_name_is_fetched_from_a_mirror_once(models: Path) -> None:
    for name, place in (("config.json", ""), ("tokenizer.json", ""), ("model.onnx", "onnx/")):
        write(f"hub/team/tiny/resolve/main/{place}{name}", (models / "Bert-encoder" / name).read_bytes())
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="hub")
    expected = cosines(models / "Bert-encoder.pt", FIRST, SECOND)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": "cache", "HF_TOKEN": ""}
        assert expected == similarities("team/tiny", FIRST, SECOND, env=env)
        assert "the hub has no config.json" in run("compare", "a", "b", "--model=team/x", status=2, env=env).stderr
        server.shutdown()
    assert expected == similarities("team/tiny", FIRST, SECOND, env=env)


@from_the_hub
def test_minilm_agrees_with_pytorch() -> None:
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    assert cosines(name, FIRST, SECOND) == similarities(exported(name, Path("model")), FIRST, SECOND)


@from_the_hub
def test_the_cross_encoder_agrees_with_pytorch() -> None:
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    first = ["How long is the river?", "Who built the bridge?", "What do pandas eat?"]
    second = ["The river is 5,464 km long.", "Tea grows on these hills.", "Bears eat many things."]
    expected = outputs(name, "ForSequenceClassification", first, second)[1].sigmoid()[:, 0].tolist()
    assert expected == similarities(exported(name, Path("model")), first, second)


@from_the_hub
def test_the_entity_tagger_agrees_with_its_pipeline() -> None:
    name, text = (
        "dslim/bert-base-NER",
        "Wolfgang Oberhauser left Siemens in Munich and joined the World Bank in Nairobi.",
    )
    expected = transformers.pipeline("token-classification", name, aggregation_strategy="first")(text)
    found = {(row["start"], row["end"], row["label"]) for row in tagged(exported(name, Path("model")), text)}
    assert found == {(row["start"], row["end"], row["entity_group"]) for row in expected}
