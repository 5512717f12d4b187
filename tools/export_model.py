#!/usr/bin/env python3
"""Exports a Hugging Face encoder, pair classifier or tagger to a folder that `leitong --model` reads.

    pip install -r tools/requirements.txt
    python tools/export_model.py NAME_OR_FOLDER OUT_FOLDER [--head BILSTM_CRF.pt]

docs/models.md describes the folder, and the state dict that --head takes.
"""

import argparse
import json
import pathlib
import shutil

import torch
import transformers
from transformers.utils import cached_file

# sentence-transformers keeps an encoder's pooling and its length limit in these.
EXTRA_FILES = ("1_Pooling/config.json", "sentence_bert_config.json", "modules.json")


class Graph(torch.nn.Module):  # type: ignore[misc]
    """A model with plain tensors in and out, and any BiLSTM head on top."""

    def __init__(self, model: torch.nn.Module, head: dict[str, torch.Tensor] | None) -> None:
        super().__init__()
        self.model, self.has_head = model, head is not None
        if head is not None:
            layers = sum(name.startswith("lstm.weight_ih") for name in head) // 2
            width, hidden = head["lstm.weight_ih_l0"].shape[1], head["lstm.weight_hh_l0"].shape[1]
            self.lstm = torch.nn.LSTM(width, hidden, layers, batch_first=True, bidirectional=True)
            self.classifier = torch.nn.Linear(2 * hidden, len(head["classifier.bias"]))
            for part in ("lstm", "classifier"):
                own = {name.split(".", 1)[1]: value for name, value in head.items() if name.startswith(f"{part}.")}
                getattr(self, part).load_state_dict(own)

    # leitong pads nothing, so the graph needs no attention mask.
    def forward(self, input_ids: torch.Tensor, token_type_ids: torch.Tensor) -> torch.Tensor:
        has_types = getattr(self.model.config, "type_vocab_size", 0) > 1
        output = self.model(input_ids=input_ids, **({"token_type_ids": token_type_ids} if has_types else {}))[0]
        return self.classifier(self.lstm(output)[0]) if self.has_head else output


def export(source: str, out: pathlib.Path, head_file: pathlib.Path | None) -> None:
    config = transformers.AutoConfig.from_pretrained(source)
    architecture, kind = "".join(config.architectures or []), "AutoModel"
    for task in ("SequenceClassification", "TokenClassification"):
        if task in architecture and head_file is None:
            kind = f"AutoModelFor{task}"
    # ALBERT's own spelling of this function takes eight steps, which a runtime would run one by one.
    if getattr(config, "hidden_act", None) == "gelu_new":
        config.hidden_act = "gelu_pytorch_tanh"
    model = getattr(transformers, kind).from_pretrained(source, config=config, attn_implementation="eager")
    head = torch.load(head_file, weights_only=True) if head_file else None
    graph = Graph(model.float(), head).eval()

    out.mkdir(parents=True, exist_ok=True)
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(out)
    config.save_pretrained(out)
    for name in EXTRA_FILES:
        if found := cached_file(source, name, _raise_exceptions_for_missing_entries=False):
            (out / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(found, out / name)
    if head is not None:
        scores = {
            name: head[f"crf.{name}"].tolist() for name in ("start_transitions", "transitions", "end_transitions")
        }
        (out / "crf.json").write_text(json.dumps(scores), encoding="utf-8")
    inputs = ["input_ids", "token_type_ids"]
    torch.onnx.export(
        graph,
        (torch.ones(2, 8, dtype=torch.long), torch.zeros(2, 8, dtype=torch.long)),
        str(out / "model.onnx"),
        input_names=inputs,
        output_names=["last_hidden_state" if kind == "AutoModel" and head is None else "logits"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in inputs},
        opset_version=20,
        dynamo=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", help="a Hugging Face name, or a folder that save_pretrained wrote")
    parser.add_argument("out", type=pathlib.Path)
    parser.add_argument("--head", type=pathlib.Path, help="the state dict of a BiLSTM and CRF head for the encoder")
    args = parser.parse_args()
    export(args.source, args.out, args.head)


if __name__ == "__main__":
    main()
