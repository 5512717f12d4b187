"""Corpora that are hard for blocking and clustering, made from the articles of a real one."""

import argparse
import random
import re

import pyarrow as pa
import pyarrow.parquet as pq

from harness import SCRATCH, clusters, job, record, show, texts_of, write_corpus

CITIES = ["北京", "上海", "广州", "成都", "武汉", "西安", "南京", "杭州", "沈阳", "长沙"]


def edited(rng: random.Random, text: str, share: float) -> str:
    """A repost: some characters garbled, and a byline added."""
    characters = list(text)
    places = [
        at for at, c in enumerate(text) if "\u4e00" <= c <= "\u9fff" and c not in "一二两三四五六七八九十百千万亿"
    ]
    for at in rng.sample(places, int(len(places) * share)):
        characters[at] = chr(rng.randrange(0x5000, 0x9000))
    return "".join(characters) + f"\n（责任编辑：{rng.randrange(1000)}号）"


def bulletin(rng: random.Random) -> str:
    def price() -> str:
        return f"{rng.uniform(1, 99):.2f}"

    return (
        f"{rng.choice(CITIES)}市农产品批发市场价格日报\n"
        f"据市场信息中心监测，{rng.randint(1, 12)}月{rng.randint(1, 28)}日"
        f"全市蔬菜上市量为{rng.randint(1000, 9999)}吨，供应总体充足，品种较为丰富。其中黄瓜每公斤{price()}元，"
        f"西红柿每公斤{price()}元，大白菜每公斤{price()}元。猪肉批发均价为每公斤{price()}元，市场交易秩序良好。"
        "业内人士分析，随着天气转暖，本地蔬菜陆续上市，预计后期价格将保持平稳运行。有关部门将继续加强监测，确保供应。"
    )


def skew(args: argparse.Namespace) -> None:
    """Huge families, templates, identical rows, books, text without punctuation and tiny files."""
    rng, articles = random.Random(0), texts_of(args.paths[0])
    article = next(text for text in articles if 900 < len(text) < 1000)
    family = write_corpus("family", [edited(rng, article, 0.015) for _ in range(50_000)])
    cost, out = job([family])
    show("50,000 edited copies", f"{cost} {len(set(clusters(out).values()))} clusters")

    bulletins = [bulletin(rng) for _ in range(200_000)]
    sources = rng.sample(range(len(bulletins)), 1000)
    cost, out = job([write_corpus("bulletins", bulletins + [edited(rng, bulletins[at], 0.03) for at in sources])])
    found = clusters(out)
    lost = sum(found[str(at)] != str(at) for at in range(len(bulletins)))
    joined = sum(found[str(len(bulletins) + at)] == str(source) for at, source in enumerate(sources))
    each = sum(stage["counts"].get("scored", 0) for stage in record(out)["stages"]) / len(found)
    show("200,000 bulletins", f"{cost} {lost} dropped, {each:.1f} pairs each, {joined} of 1,000 planted copies merged")

    cost, out = job([write_corpus("identical", [article[:200]] * 1_000_000)])
    show("a million identical rows", f"{cost} {len(set(clusters(out).values()))} cluster")

    book = "\n".join(articles).encode()[:20_000_000].decode(errors="ignore")
    plain = re.sub(r"[^\u4e00-\u9fff]", "", book)[: 5_000_000 // 3]
    for label, text in (("two copies of a 20 MB book", book), ("two copies of 5 MB without punctuation", plain)):
        cost, out = job([write_corpus("book", [text, edited(rng, text, 0.0002)])])
        show(label, f"{cost} {pq.read_table(out / 'pairs', columns=['relation', 'differences']).to_pylist()}")

    (SCRATCH / "tiny").mkdir()
    for at, text in enumerate(articles[:10_000]):
        pq.write_table(pa.table({"id": [at], "text": [text]}), SCRATCH / f"tiny/{at}.parquet")
    show("10,000 files of one row", job([SCRATCH / "tiny"])[0])
