"""Speed and memory: beside a peer, for each command and format, for nights, and on Spark."""

import argparse
import csv
import json
import os
import pathlib
import shutil
import statistics
import sys

import pyarrow.parquet as pq

from harness import BINARY, ROOT, SCRATCH, Cost, best, clusters, job, measure, record, show, texts_of, write_corpus

# `cargo build --release --example jieba_keywords` makes it.
JIEBA_KEYWORDS = pathlib.Path(BINARY).parent / "examples/jieba_keywords"


def versus(args: argparse.Namespace) -> None:
    """Each pipeline beside a MinHash peer, in turns, on any Parquet corpus of `id, text`."""
    peer = args.peer or ROOT / "benches/rensa_peer.py"
    for corpus in args.paths:
        runs: dict[str, list[Cost]] = {"peer": [], "default": [], "copies": [], "default, one thread": []}
        for _ in range(args.rounds):
            runs["peer"].append(measure(sys.executable, peer, corpus, SCRATCH / "peer.parquet"))
            runs["copies"].append(job([corpus], "--pipeline", "copies")[0])
            runs["default, one thread"].append(job([corpus], "--threads", 1)[0])
            cost, out = job([corpus])
            runs["default"].append(cost)
        middle = {name: statistics.median_low(costs) for name, costs in runs.items()}
        for name, cost in middle.items():
            show(f"{corpus.stem}: {name}", f"{cost} {middle['peer'].seconds / cost.seconds:5.2f}x the peer")
        show("all threads against one", f"{middle['default, one thread'].seconds / middle['default'].seconds:.2f}x")
        stages = record(out)["stages"]
        show("core-seconds", ", ".join(f"{s['stage']} {s['task_seconds']:.2f}" for s in stages if s["seconds"] > 0.005))
        outside = runs["default"][-1].seconds - sum(stage["seconds"] for stage in stages)
        serial = outside + sum(stage["seconds"] for stage in stages if stage["tasks"] <= 2)
        show("serial share of the core-seconds", f"{serial / runs['default'][-1].core_seconds:.1%}")


def commands(args: argparse.Namespace) -> None:
    """The other commands and input formats on a corpus, and `compare --pairs` on a file of pairs."""
    corpus, pairs = args.paths
    rows = pq.read_table(corpus, columns=["id", "text"]).to_pylist()
    with open(SCRATCH / "corpus.jsonl", "w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    with open(SCRATCH / "corpus.csv", "w", encoding="gb18030", newline="") as table:
        csv.writer(table).writerows([("id", "text"), *(row.values() for row in rows)])
    pq.write_table(pq.read_table(corpus), SCRATCH / "one.parquet", row_group_size=len(rows), compression="zstd")
    show("Parquet", best([corpus]))
    show("one row group", best([SCRATCH / "one.parquet"]))
    show("one row group, one thread", best([SCRATCH / "one.parquet"], "--threads", 1))
    show("JSON Lines", best([SCRATCH / "corpus.jsonl"]))
    show("CSV in GB18030", best([SCRATCH / "corpus.csv"]))
    show("--write-kept", best([corpus], "--write-kept"))
    show("audit", best([corpus], "--pipeline", "audit"))
    show("report of that audit", measure(BINARY, "report", SCRATCH / "out"))
    for method in ("tfidf", "textrank", "both"):
        show(f"keywords --method {method}", best([corpus], "--method", method, verb="keywords"))
        if method != "both" and JIEBA_KEYWORDS.exists():
            show("  jieba-rs's own", min(measure(JIEBA_KEYWORDS, method, corpus) for _ in range(2)))
    show("compare, one pair", min(measure(BINARY, "compare", "警察抓住了小偷", "小偷被警察抓住了") for _ in range(9)))
    many = pq.read_table(pairs)
    many = many.take([row % len(many) for row in range(200_000)])
    pq.write_table(many, SCRATCH / "many.parquet")
    cost = measure(BINARY, "compare", "--pairs", SCRATCH / "many.parquet", "--out", SCRATCH / "scored.parquet", "-q")
    show("compare --pairs, 200,000", f"{cost} {len(many) / cost.seconds:,.0f} pairs/s")


def scale(args: argparse.Namespace) -> None:
    """Throughput and memory on corpora of any size, with the default budget."""
    for corpus in args.paths:
        cost, out = job([corpus])
        counts = record(out)["counts"]
        rates = (
            f"{counts['text_bytes'] / 1e6 / cost.seconds:.0f} MB/s, {counts['documents'] / cost.seconds:,.0f} rows/s"
        )
        show(f"{corpus.name}: {counts['documents']:,} rows", f"{cost} {rates}")


def nightly(args: argparse.Namespace) -> None:
    """A memory budget and a 1% night, on a folder of Parquet files that are each a tenth of a corpus."""
    files = sorted(args.paths[0].glob("*.parquet"))
    show("a tenth", best(files[:1]))
    full, unbounded = job(files, "--memory", "20GiB", name="unbounded")
    bounded, out = job(files, "--memory", "512MiB")
    same = all(pq.read_table(out / name).equals(pq.read_table(unbounded / name)) for name in ("documents", "pairs"))
    show("all, unbounded", full)
    show("all, --memory 512MiB", f"{bounded} same result: {same}")
    last = pq.read_table(files[-1])
    pq.write_table(last.slice(0, len(last) // 10), SCRATCH / "night.parquet", compression="zstd")
    pq.write_table(last.slice(len(last) // 10), SCRATCH / "rest.parquet", compression="zstd", row_group_size=4096)
    for name, archive in (("a tenth", files[:1]), ("all", [*files[:-1], SCRATCH / "rest.parquet"])):
        index = SCRATCH / "index"
        shutil.rmtree(index, ignore_errors=True)
        cost, out = job(archive, "--index", index)
        size = sum(file.stat().st_size for file in index.rglob("*")) / record(out)["counts"]["text_bytes"]
        show(f"index of {name}", f"{cost} {size:.0%} of the text's size")
        os.sync()
        cost, _ = job([SCRATCH / "night.parquet"], "--index", index)
        show(
            "  a 1% night on it",
            f"{cost} {cost.seconds / full.seconds:.1%} of all, {cost.bytes_read / 1e6:.0f} MB read",
        )
        show("  query", min(measure(BINARY, "query", "--index", index, last["text"][0].as_py()) for _ in range(5)))


def nights(args: argparse.Namespace) -> None:
    """A corpus in five nights against one run, and in a hundred nights."""
    texts, ids = texts_of(args.paths[0]), pq.read_table(args.paths[0])["id"].to_pylist()
    at_once = {row for row, keeper in clusters(job(args.paths)[1]).items() if row != keeper}
    for count in (5, 100):
        dropped, seconds, size = set(), [], -(-len(texts) // count)
        for start in range(0, len(texts), size):
            night = write_corpus("night", texts[start : start + size], ids[start : start + size])
            cost, out = job([night], "--index", SCRATCH / f"index-{count}")
            dropped |= {row for row, keeper in clusters(out).items() if row != keeper}
            seconds.append(cost.seconds)
        pace = f"first tenth {statistics.mean(seconds[:10]):.2f} s, last tenth {statistics.mean(seconds[-10:]):.2f} s"
        agreement = f"drops agree to {len(dropped & at_once) / len(dropped | at_once):.1%}"
        show(f"{count} nights", f"{agreement}; {pace}" if count > 10 else agreement)


def spark(args: argparse.Namespace) -> None:
    """A corpus on the Spark master of --master against the local run, with what each stage moved."""
    local, _ = job(args.paths, name="local")
    remote, out = job(args.paths, "--spark", args.master, *(["--work-dir", args.work_dir] if args.work_dir else []))
    tiny, _ = job([write_corpus("tiny", ["你好", "你好"])], "--spark", args.master, name="tiny")
    show("local", local)
    show("Spark", f"{remote.seconds:.1f} s, of which a job of two rows takes {tiny.seconds:.1f} s")
    show("same result", pq.read_table(out / "documents").equals(pq.read_table(SCRATCH / "local/documents")))
    for stage in record(out)["stages"]:
        counts = stage["counts"]
        moved = f"S3: {counts.get('s3_requests', 0)} requests, {counts.get('s3_bytes', 0) / 1e6:.0f} MB"
        written = f"{counts['work_bytes'] / 1e6:7.1f} MB written"
        show(f"  {stage['stage']}, {stage['tasks']} tasks", f"{stage['seconds']:5.1f} s {written}; {moved}")
