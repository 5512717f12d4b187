"""Models beside PyTorch on the same cores. These need tools/requirements.txt, and a binary with `models`."""

import argparse
import itertools
import sys
import time

import pyarrow as pa
import pyarrow.parquet as pq

from harness import BINARY, ROOT, SCRATCH, job, measure, show

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ALBERT_TINY = {"embedding_size": 128, "hidden_size": 312, "intermediate_size": 1248, "num_attention_heads": 12}


def race(label: str, source: str, kind: str, pairs: list[tuple[str, str]]) -> None:
    """Both sides' best of three, with start-up left out. PyTorch gets sorted texts and its best batch size."""
    import torch
    import transformers

    measure(sys.executable, ROOT / "tools/export_model.py", source, SCRATCH / "model")

    def ours(count: int) -> float:
        pq.write_table(pa.table(list(zip(*pairs[:count], strict=True)), ["text_a", "text_b"]), SCRATCH / "p.parquet")
        flags = ("--pairs", SCRATCH / "p.parquet", "--out", SCRATCH / "scored.parquet", "--model", SCRATCH / "model")
        return measure(BINARY, "compare", "-q", *flags).seconds

    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    model = getattr(transformers, kind).from_pretrained(source).eval()
    asked = pairs if "Sequence" in kind else [(text,) for text in dict.fromkeys(itertools.chain(*pairs))]
    rows = sorted(asked, key=lambda texts: sum(map(len, texts)))

    def theirs(size: int) -> float:
        started = time.perf_counter()
        with torch.inference_mode():
            for start in range(0, len(rows), size):
                columns = map(list, zip(*rows[start : start + size], strict=True))
                model(**tokenizer(*columns, padding=True, return_tensors="pt"))
        return time.perf_counter() - started

    start_up, whole = (min(ours(count) for _ in range(3)) for count in (1, len(pairs)))
    reference, own = min(theirs(size) for size in (32, 64, 128)), whole - start_up
    show(label, f"{own:.2f} s after {start_up:.2f} s of start-up; PyTorch {reference:.2f} s; {reference / own:.2f}x")


def models(args: argparse.Namespace) -> None:
    """MiniLM on a file of pairs, and a classifier the size of ALBERT-tiny on 40 keywords of a corpus against 30."""
    sys.path.insert(0, str(ROOT / "tests/python"))
    from checkpoints import checkpoint

    rows = pq.read_table(args.paths[0]).slice(0, 500).to_pylist()
    race("MiniLM, 500 pairs", ENCODER, "AutoModel", [(row["text_a"], row["text_b"]) for row in rows])
    found = pq.read_table(job(args.paths[1:], verb="keywords")[1] / "keywords")["keywords"].slice(0, 100).to_pylist()
    words = list(dict.fromkeys(keyword["word"] for row in found for keyword in row))
    sizes = ALBERT_TINY | {"num_hidden_layers": 4, "hidden_act": "gelu", "initializer_range": 0.02}
    source = checkpoint(SCRATCH / "albert", "Albert", "ForSequenceClassification", **sizes)
    pairs = list(itertools.product(words[:40], words[40:70]))
    race("ALBERT-tiny, 1,200 keyword pairs", str(source), "AutoModelForSequenceClassification", pairs)
