#!/usr/bin/env python3
"""leitong's benchmarks, on Linux. Build with `cargo build --release` first, or name a binary in LEITONG."""

import argparse
import pathlib

import accuracy
import models
import skew
import speed
import treebank

BENCHMARKS = [
    *(speed.versus, speed.commands, speed.scale, speed.nightly, speed.nights, speed.spark, skew.skew),
    *(accuracy.quality, accuracy.spearman, accuracy.recall, accuracy.passages, treebank.treebank),
    *(accuracy.words, accuracy.methods, models.models),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for benchmark in BENCHMARKS:
        command = commands.add_parser(benchmark.__name__, help=(benchmark.__doc__ or "").replace("%", "%%"))
        command.add_argument("paths", nargs="+", type=pathlib.Path)
        command.add_argument("--peer", help="a script that takes IN.parquet OUT.parquet (default: rensa_peer.py)")
        command.add_argument("--scorer", help="a script that takes a quality set's folder and a result")
        command.add_argument("--master", default="local[*]", help="a Spark master")
        command.add_argument("--work-dir", help="where Spark's work files go, such as an s3:// folder")
        command.add_argument("--lexicon", help="a folder that `leitong lexicon` made")
        command.add_argument("--model", help="a model's folder")
        command.add_argument("--method", action="append", help="a measure; repeatable")
        command.add_argument("--corpus", help="the texts that `context` and `ngd` count in")
        command.add_argument("--rounds", type=int, default=5)
        command.set_defaults(benchmark=benchmark)
    args = parser.parse_args()
    args.benchmark(args)


if __name__ == "__main__":
    main()
