"""The shallow parse against a treebank."""

import argparse
import collections
import pathlib
import re
import subprocess

from harness import BINARY, show

# Roles are logical, so a passive's subject is an object, and its agent a subject.
ROLES = {"nsubj": "subject", "obl:agent": "subject", "obj": "object", "nsubj:pass": "object", "obl:patient": "object"}


# `compare` shows no parse of a longer text.
MAX_CHARACTERS = 60


def sentences(path: pathlib.Path) -> list[list[tuple[str, str]]]:
    """Each sentence's words, with their dependency relations."""
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    rows = ([line.split("\t") for line in block.splitlines() if not line.startswith("#")] for block in blocks)
    parsed = ([(row[1], row[7]) for row in block] for block in rows)
    return [words for words in parsed if sum(len(word) for word, _ in words) <= MAX_CHARACTERS]


def roles_by_character(text: str) -> list[tuple[str, str]]:
    shown = subprocess.check_output([BINARY, "compare", "--", text, "你好"], encoding="utf-8").splitlines()
    parse = shown[next(at for at, line in enumerate(shown) if line.startswith("  a  ")) + 1]
    runs = re.findall(r"\[([a-z]+) ([^\]]*)\]|(.)", parse)
    return [(c, role) for role, words, other in runs for c in words + other if c.isalnum()]


def treebank(args: argparse.Namespace) -> None:
    """The share of the subjects and objects of CoNLL-U files that `compare` shows in that role."""
    for path in args.paths:
        right, total = collections.Counter[str](), collections.Counter[str]()
        for words in sentences(path):
            found, end = roles_by_character("".join(word for word, _ in words)), 0
            for word, relation in words:
                end += sum(map(str.isalnum, word))
                if role := ROLES.get(relation):
                    total[role] += 1
                    right[role] += (word[-1], role) in found[end - 1 : end]
        show(path.name, ", ".join(f"{right[role] / count:.1%} of {count} {role}s" for role, count in total.items()))
