"""Tiny checkpoints with random weights, and what PyTorch makes of them."""

import sys
from pathlib import Path
from typing import Any

import torch
import transformers

from support import ROOT

sys.path.insert(0, str(ROOT / "tools"))
from export_model import export  # noqa: E402

LABELS = ["O", "B-KEY", "I-KEY"]
TINY = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}


def checkpoint(folder: Path, family: str, head: str, **settings: Any) -> Path:
    """A BERT or an ALBERT over Chinese characters, saved as its authors would."""
    characters = [*"abcdefghijklmnopqrstuvwxyz0123456789，。", *map(chr, range(0x4E00, 0xA000))]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    torch.manual_seed(0)
    # Large weights, so that different texts get clearly different answers.
    settings = TINY | {"initializer_range": 0.3, "vocab_size": len(vocabulary)} | settings
    getattr(transformers, family + head)(getattr(transformers, f"{family}Config")(**settings)).save_pretrained(folder)
    transformers.BertTokenizer(vocab={token: at for at, token in enumerate(vocabulary)}).save_pretrained(folder)
    return folder


def exported(source: Path | str, folder: Path, head: Path | None = None) -> Path:
    export(str(source), folder, head)
    return folder


def outputs(source: Path | str, kind: str, *texts: list[str]) -> tuple[Any, Any]:
    """The padded batch of some texts or pairs, and the model's first output for it."""
    batch = transformers.AutoTokenizer.from_pretrained(source)(*texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        return batch, getattr(transformers, f"AutoModel{kind}").from_pretrained(source).eval()(**batch)[0]


def cosines(source: Path | str, first: list[str], second: list[str]) -> list[float]:
    batch, tokens = outputs(source, "", first + second)
    means = (tokens * batch["attention_mask"][..., None]).sum(1)
    found: list[float] = torch.cosine_similarity(means[: len(first)], means[len(first) :]).tolist()
    return found


def stretches(labels: list[str], spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The stretches that BIO labels mark."""
    found: list[tuple[int, int]] = []
    for before, label, (start, end) in zip(["O", *labels], labels, spans, strict=False):
        if label.startswith("I") and before[1:] == label[1:]:
            found[-1] = (found[-1][0], end)
        elif label != "O":
            found.append((start, end))
    return found
