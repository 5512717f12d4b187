"""Accuracy: against labelled sets, against brute force, and on passages whose places are known."""

import argparse
import itertools
import json
import pathlib
import random
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import scipy.stats

from harness import BINARY, SCRATCH, job, measure, record, show, texts_of, write_corpus

DUPLICATES = ("exact", "near_copy", "paraphrase")


def knowledge(args: argparse.Namespace) -> list[str]:
    """The flags for any --lexicon and --model."""
    return [f"--{name}={value}" for name in ("lexicon", "model") if (value := getattr(args, name))]


def quality(args: argparse.Namespace) -> None:
    """Each folder with a corpus.parquet, scored by the script of --scorer, for leitong and any --peer."""
    for folder in args.paths:
        results = {"leitong": job([folder / "corpus.parquet"], *knowledge(args))[1]}
        if args.peer:
            results["peer"] = SCRATCH / "peer.parquet"
            measure(sys.executable, args.peer, folder / "corpus.parquet", results["peer"])
        for name, result in results.items():
            show(f"{folder.name}: {name}", "")
            subprocess.run([sys.executable, args.scorer, folder, result], check=True)


def scored(pairs: object) -> pa.Table:
    measure(BINARY, "compare", "--pairs", str(pairs), "--out", SCRATCH / "scored.parquet", "--quiet")
    return pq.read_table(SCRATCH / "scored.parquet")


def spearman(args: argparse.Namespace) -> None:
    """Spearman's correlation of the score with the `label` of each file of pairs."""
    values = []
    for pairs in args.paths:
        table = scored(pairs)
        values.append(100 * scipy.stats.spearmanr(table["score"], table["label"]).statistic)
        show(pairs.stem, f"{values[-1]:.1f}")
    show("mean", f"{sum(values) / len(values):.1f}")


def recall(args: argparse.Namespace) -> None:
    """The duplicates that blocking finds, of those that scoring all pairs of a quality set's sample finds."""
    for folder in args.paths:
        corpus = pq.read_table(folder / "corpus.parquet").to_pydict()
        text = dict(zip(corpus["id"], corpus["text"], strict=True))
        truth = [row for row in pq.read_table(folder / "truth.parquet").to_pylist() if row["expect"] == "merge"]
        size = 250 if sum(map(len, text.values())) > 100 * len(text) else 600
        sample = sorted({row[key] for row in random.Random(0).sample(truth, size) for key in ("id", "partner")})
        pairs = list(itertools.combinations(range(len(sample)), 2))
        texts = pa.array([text[row] for row in sample])
        sides = [pa.DictionaryArray.from_arrays(pa.array(side, pa.int32()), texts) for side in zip(*pairs, strict=True)]
        pq.write_table(
            pa.table(sides, ["text_a", "text_b"]), SCRATCH / "all.parquet", dictionary_pagesize_limit=1 << 26
        )
        relations = scored(SCRATCH / "all.parquet")["relation"].to_pylist()
        wanted = {(sample[a], sample[b]) for (a, b), found in zip(pairs, relations, strict=True) if found in DUPLICATES}
        _, out = job([folder / "corpus.parquet"])
        listed = {tuple(sorted((row["id_a"], row["id_b"]))) for row in pq.read_table(out / "pairs").to_pylist()}
        keeper = dict(
            zip(*pq.read_table(out / "documents", columns=["id", "cluster_id"]).to_pydict().values(), strict=True)
        )
        met = sum(pair in listed or keeper[pair[0]] == keeper[pair[1]] for pair in wanted)
        share = sum(stage["counts"].get("scored", 0) for stage in record(out)["stages"]) / (
            len(text) * (len(text) - 1) / 2
        )
        show(
            folder.name,
            f"{met} of {len(wanted)} duplicates in {len(pairs):,} pairs; {1 - share:.4%} of all pairs pruned",
        )


def passages(args: argparse.Namespace) -> None:
    """The audit's passages, on articles into which stretches of others were spliced at recorded offsets."""
    rng, articles = random.Random(0), [text for text in texts_of(args.paths[0]) if len(text) > 800]
    articles = rng.sample(articles, 3000)
    sources, hosts, copied = articles[:2000], articles[2000:], []
    for at, host in enumerate(hosts):
        copied.append(set[int]())
        for cut in sorted(rng.sample(range(len(host)), rng.randint(1, 3))):
            source, length = rng.choice(sources), rng.randint(50, 400)
            start, cut = rng.randrange(len(source) - length), cut + len(copied[at])
            hosts[at] = hosts[at][:cut] + source[start : start + length] + hosts[at][cut:]
            copied[at] |= set(range(cut, cut + length))
    _, out = job([write_corpus("spliced", sources + hosts)], "--pipeline", "audit")
    found = [set[int]() for _ in hosts]
    for pair in pq.read_table(out / "pairs").to_pylist():
        for side, passage in itertools.product("ab", pair["passages"]):
            if (at := int(pair[f"id_{side}"]) - len(sources)) >= 0:
                found[at] |= set(range(passage[f"start_{side}"], passage[f"end_{side}"]))
    total, others = sum(map(len, copied)), sum(map(len, hosts)) - sum(map(len, copied))
    hit = sum(len(ours & theirs) for ours, theirs in zip(found, copied, strict=True))
    show(
        "passages", f"{hit / total:.1%} of copied characters, {(sum(map(len, found)) - hit) / others:.1%} of the others"
    )


def word_pairs(path: pathlib.Path) -> tuple[pathlib.Path, list[float]]:
    """A file whose lines start with two words and a rating, as a table of pairs and the ratings."""
    rows = [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines() if not line.startswith("#")]
    table = pa.table({"text_a": [row[0] for row in rows], "text_b": [row[1] for row in rows]})
    pq.write_table(table, SCRATCH / "words.parquet")
    return SCRATCH / "words.parquet", [float(row[2]) for row in rows]


def words(args: argparse.Namespace) -> None:
    """Spearman's correlation of each word measure with each file's ratings; a word that is not known scores 0."""
    flags = knowledge(args)
    for method in args.method or ["default"]:
        found = []
        for path in args.paths:
            pairs, ratings = word_pairs(path)
            corpus = ["--corpus", args.corpus] if method in ("context", "ngd") else []
            out = SCRATCH / "scored.parquet"
            measure(BINARY, "words", "--pairs", pairs, "--out", out, "--method", method, "-q", *flags, *corpus)
            scores = pq.read_table(out)["score"].fill_null(0).to_pylist()
            found.append(f"{path.stem} {scipy.stats.spearmanr(scores, ratings).statistic:.3f}")
        show(method, ", ".join(found))


def methods(args: argparse.Namespace) -> None:
    """Each text measure's Spearman correlation on each file of labelled pairs, and its speed on the first."""
    flags = knowledge(args)
    for method in args.method or ["default"]:
        command = [BINARY, "evaluate", "--json", "--method", method, *flags]
        found = [json.loads(subprocess.check_output([*command, path]))["methods"][0] for path in args.paths]
        each = [f"{path.stem} {100 * one['spearman']:.1f}" for path, one in zip(args.paths, found, strict=True)]
        mean = 100 * sum(one["spearman"] for one in found) / len(found)
        show(method, f"{', '.join(each)}; mean {mean:.1f}; {found[0]['pairs_per_second']:,.0f} pairs/s")
