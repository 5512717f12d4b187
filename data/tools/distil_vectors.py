#!/usr/bin/env python3
"""Builds data/words.bin: word vectors distilled from a sentence encoder. data/README.md has the command.

A sentence's embedding is modelled as the length-weighted mean of its words' vectors, and the vectors are the
least-squares fit. Real sentences teach the senses that words have in use. They miss most of a dictionary, so every
word is also seen alone and in random phrases.
"""

import argparse
import html
import pathlib
import re
import struct
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import rjieba
import scipy.sparse

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS = 70_000
DIMENSIONS = 96
REAL_SENTENCES = 24_000
PHRASES_PER_WORD = 4
WORDS_PER_PHRASE = 4
# Words at least this close to a more common word share its blocking class.
CLASS_COSINE = 0.74
HAN = "\u4e00-\u9fff"

Matrix = npt.NDArray[np.float32]


def read_vocabulary(dictionary: pathlib.Path) -> tuple[list[str], npt.NDArray[np.float64]]:
    """jieba's most common words and characters, commonest first, with their probabilities."""
    counts: dict[str, int] = {}
    for line in dictionary.read_text(encoding="utf-8").splitlines():
        word, count, _ = line.split()
        if re.fullmatch(f"[{HAN}]{{1,6}}", word):
            counts[word] = int(count)
    total = sum(counts.values())
    in_use = {c for word, count in counts.items() if len(word) > 1 and count > 3 for c in word}
    characters = {word for word in counts if len(word) == 1 and (word in in_use or counts[word] > 20)}
    by_count = sorted(counts, key=lambda word: (-counts[word], word))
    longer = set([word for word in by_count if len(word) > 1][: WORDS - len(characters)])
    words = [word for word in by_count if word in characters or word in longer]
    return words, np.array([counts[word] / total for word in words])


def real_sentences(folder: pathlib.Path) -> list[str]:
    """Every distinct all-Chinese clause of moderate length in the UTF-8 files under a folder."""
    found: set[str] = set()
    for path in folder.rglob("*"):
        if path.is_file():
            text = html.unescape(path.read_text(encoding="utf-8", errors="ignore"))
            found.update(re.findall(f"(?<![{HAN}])[{HAN}]{{7,28}}(?=[，。；！？])", text))
    return sorted(found)


def training_texts(words: list[str], sentences: list[str]) -> Iterator[tuple[str, list[int]]]:
    """Each text with the vocabulary positions of its words."""
    rng = np.random.default_rng(0)
    position = {word: i for i, word in enumerate(words)}
    for i, word in enumerate(words):
        yield word, [i]
    for _ in range(PHRASES_PER_WORD):
        for phrase in rng.permutation(len(words)).reshape(-1, WORDS_PER_PHRASE).tolist():
            yield "".join(words[i] for i in phrase), phrase
    cut = [(text, rjieba.cut(text, False)) for text in sentences]
    covered = [(text, [position[w] for w in parts]) for text, parts in cut if all(w in position for w in parts)]
    for i in rng.permutation(len(covered))[:REAL_SENTENCES]:
        yield covered[i]


def teacher_embeddings(texts: list[str], cache: pathlib.Path) -> Matrix:
    if not cache.exists():
        from sentence_transformers import SentenceTransformer

        np.save(cache, SentenceTransformer(TEACHER).encode(texts, batch_size=256, show_progress_bar=True))
    embeddings: Matrix = np.load(cache)
    if len(embeddings) != len(texts):
        raise SystemExit(f"{cache} was made from other texts: delete it")
    return embeddings


def fit(words: list[str], members: list[list[int]], targets: Matrix) -> Matrix:
    """Solves the normal equations by preconditioned conjugate gradients, all dimensions at once."""
    lengths = np.array([len(word) for word in words], np.float32) ** 0.5
    shares = np.concatenate([lengths[m] / lengths[m].sum() for m in members])
    sizes = np.array([len(m) for m in members])
    # A phrase is weighted by its size, or each of its words would count for next to nothing beside the lone word.
    weights = sizes.astype(np.float32) ** 0.75
    design = scipy.sparse.csr_matrix(
        (shares * np.repeat(weights, sizes), np.concatenate(members), np.concatenate([[0], np.cumsum(sizes)]))
    )
    normal = (design.T @ design).tocsr()
    scale = 1 / normal.diagonal()[:, None]
    solution = np.zeros((len(words), targets.shape[1]), np.float32)
    residual = design.T @ ((targets - targets[len(words) :].mean(0)) * weights[:, None])
    direction = residual * scale
    energy = (residual * direction).sum(0)
    for _ in range(25):
        image = normal @ direction
        step = energy / (direction * image).sum(0)
        solution += step * direction
        residual -= step * image
        previous, energy = energy, (residual * residual * scale).sum(0)
        direction = residual * scale + energy / previous * direction
    return solution


def compress(vectors: Matrix) -> Matrix:
    """Unit vectors on the leading principal axes, half whitened so that no broad topic dominates a cosine."""
    centred = vectors - vectors.mean(0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    reduced = centred @ (axes[:, ::-1] / np.abs(variances[::-1]) ** 0.25)[:, :DIMENSIONS]
    unit: Matrix = (reduced / np.linalg.norm(reduced, axis=1, keepdims=True)).astype(np.float32)
    return unit


def classes(words: list[str], vectors: Matrix) -> npt.NDArray[np.uint32]:
    """Each word's class head: the nearest commoner word that heads a class, so that classes do not chain."""
    heads = np.arange(len(words), dtype=np.uint32)
    is_head = np.zeros(len(words), bool)
    for start in range(0, len(words), 1000):
        for offset, cosines in enumerate(vectors[start : start + 1000] @ vectors[: start + 1000].T):
            i = start + offset
            if len(words[i]) == 1:
                continue
            near = np.flatnonzero(cosines[:i] >= CLASS_COSINE)
            near = near[is_head[near]]
            if len(near):
                heads[i] = near[cosines[near].argmax()]
            else:
                is_head[i] = True
    return heads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=pathlib.Path, help="dict.txt from the jieba-rs crate")
    parser.add_argument("texts", type=pathlib.Path, help="a folder of Chinese text or HTML")
    parser.add_argument("out", type=pathlib.Path)
    parser.add_argument("--cache", type=pathlib.Path, default=pathlib.Path("target/teacher.npy"))
    args = parser.parse_args()

    words, probabilities = read_vocabulary(args.dictionary)
    texts, members = zip(*training_texts(words, real_sentences(args.texts)), strict=True)
    vectors = compress(fit(words, list(members), teacher_embeddings(list(texts), args.cache)))
    spelling = "\n".join(words).encode()
    rarity = np.round(-np.log(probabilities) * 8).astype(np.uint8)
    # 127 / 0.5: a unit vector of this many dimensions has next to no component above a half.
    quantised = np.clip(np.round(vectors * 254), -127, 127).astype(np.int8)
    header = struct.pack("<4s3I", b"LTW1", len(words), DIMENSIONS, len(spelling))
    heads = classes(words, vectors).astype("<u4")
    args.out.write_bytes(header + quantised.tobytes() + heads.tobytes() + rarity.tobytes() + spelling)


if __name__ == "__main__":
    main()
