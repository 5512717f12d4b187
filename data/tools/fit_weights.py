#!/usr/bin/env python3
"""Fits data/weights.toml on labelled pairs, and prints it. data/README.md has the command.

The loss is a pairwise ranking loss within each set, so the weights cannot learn which set a pair came from. Each
weight has a fixed sign, and is drawn towards a prior so that a signal which the sets seldom show keeps a sane weight.
"""

import argparse
import pathlib
import subprocess
import tempfile

import numpy as np
import numpy.typing as npt
import pyarrow.parquet as pq
import scipy.optimize

Array = npt.NDArray[np.float64]

PRIOR = {
    "semantic": 1.0,
    "structure": 0.2,
    "word_order": 0.1,
    "least_support": 1.5,
    "most_support": 1.0,
    "gist": 1.5,
    "characters": 0.5,
    "wording": 0.1,
    "lost": -0.3,
    "rehomed": -0.5,
    "unmatched": -1.0,
    "replaced": -0.5,
    "exchanged": -1.5,
    "exchanged_names": -1.0,
    "displaced": -1.0,
    "figure": -0.5,
    "denial": -0.3,
    "name": -0.5,
    "question": -0.3,
}
PRIOR_STRENGTH = 0.03
COMPARISONS = 100_000
# The bias and the scale make equal sentences score this logit, and the median pair of the first set score a half.
LOGIT_OF_EQUALS = 3.0


def signals(binary: str, pairs: pathlib.Path) -> tuple[Array, Array]:
    with tempfile.TemporaryDirectory() as folder:
        out = f"{folder}/scored.parquet"
        subprocess.run([binary, "compare", "--pairs", str(pairs), "--out", out, "--signals", "-q"], check=True)
        table = pq.read_table(out).drop_null()
    return np.stack([table[name].to_numpy() for name in PRIOR], 1).astype(float), table["label"].to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("sets", nargs="+", help="FILE=WEIGHT, each file with text_a, text_b and label")
    args = parser.parse_args()
    rng, prior = np.random.default_rng(0), np.array(list(PRIOR.values()))
    sets = [(signals(args.binary, pathlib.Path(name.split("=")[0])), float(name.split("=")[1])) for name in args.sets]
    contrasts = []
    for (values, labels), weight in sets:
        a, b = rng.integers(len(labels), size=(2, COMPARISONS))
        ordered = labels[a] > labels[b]
        contrasts.append((values[a[ordered]] - values[b[ordered]], weight))

    def loss(weights: Array) -> float:
        ranking = sum(weight * np.logaddexp(0, -2 * (rows @ weights)).mean() for rows, weight in contrasts)
        return float(ranking + PRIOR_STRENGTH * ((weights - prior) ** 2).sum())

    bounds = [(0.05, None) if weight > 0 else (None, -0.05) for weight in prior]
    weights = scipy.optimize.minimize(loss, prior, bounds=bounds).x
    middle = np.median(sets[0][0][0] @ weights)
    weights *= LOGIT_OF_EQUALS / (weights[prior > 0].sum() - middle)
    print("# The weights of the score's signals (src/score/signals.rs), fitted by tools/fit_weights.py.")
    print(f"bias = {LOGIT_OF_EQUALS - weights[prior > 0].sum():.3f}")
    for name, weight in zip(PRIOR, weights, strict=True):
        print(f"{name} = {weight:.3f}")


if __name__ == "__main__":
    main()
