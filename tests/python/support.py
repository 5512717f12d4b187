"""Runs the binary that LEITONG names, reads its tables, and makes the texts that the tests feed it."""

import json
import os
import random
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("LEITONG", ROOT / "target/debug/leitong")).resolve()
# Only a hang takes this long.
PATIENCE = 280

Row = dict[str, Any]
Environment = Mapping[str, str]

RIVER = "本项目研究黄河流域的水土保持，计划在三年内建成十二个观测站，并公开全部数据。"
RICE = '他说："稻田养鱼, 可以减少农药"。\n第二段讨论这种办法怎样在西南山区推广。'
METRO = "城市轨道交通的客流预测依赖刷卡记录与天气资料，模型每周重新训练一次。"

WORDS = """
土壤 水稻 河流 气候 森林 矿山 港口 铁路 桥梁 电网 医院 学校 工厂 农场 社区 市场 银行 卫星 芯片 电池 疫苗 细胞 基因 材料
合金 陶瓷 纤维 激光 雷达 算法 网络 数据 图像 语音 机器 仪器 能源 煤炭 石油 风力 海洋 湖泊 湿地 草原 沙漠 冰川 地震 洪水
干旱 污染 垃圾 噪声 交通 物流 仓库 贸易 税收 保险 就业 养老 教育 文物 方言 戏曲 古籍 茶叶 棉花 玉米 果树 蔬菜 渔业 牧场
隧道 机场 船舶 汽车 钢铁 水泥 玻璃 塑料 橡胶 药品 病毒 血液 骨骼 神经 心脏 睡眠 营养 运动 旅游 餐饮 住房 法律 档案 邮政
""".split()
VERBS = "影响 改善 支撑 限制 推动 改变 保护 依赖 监测 评估 连接 替代 促进 覆盖 吸收 整合".split()


def environment(extra: Environment | None = None) -> dict[str, str]:
    """The caller's environment, without anything that could lead to a real store or cluster."""
    foreign = ("AWS_", "LEITONG_", "SPARK_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
    return {key: value for key, value in os.environ.items() if not key.upper().startswith(foreign)} | dict(extra or {})


def command(*arguments: object) -> list[str]:
    return [str(BINARY), *map(str, arguments)]


def run(*arguments: object, status: int = 0, env: Environment | None = None) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        command(*arguments), capture_output=True, encoding="utf-8", env=environment(env), timeout=PATIENCE, check=False
    )
    assert result.returncode == status, result.stderr
    return result


def table(out: Path | str, name: str) -> list[Row]:
    parts = sorted(Path(out, name).glob("part-*.parquet"))
    assert parts, f"{out} has no table {name}"
    return [row for part in parts for row in pq.read_table(part).to_pylist()]


def tables(out: Path | str) -> dict[str, list[Row]]:
    """All tables of an output. Only a file's own name is left of `source_file`, so that copies of an input agree."""
    found = {folder.name: table(out, folder.name) for folder in Path(out).iterdir() if folder.is_dir()}
    for row in found["documents"]:
        row["source_file"] = Path(row["source_file"]).name
    return found


def record(out: Path | str) -> Row:
    found: Row = json.loads(Path(out, "run.json").read_bytes())
    return found


def dedup(*arguments: object) -> list[Row]:
    """The `documents` of a run."""
    run("dedup", *arguments, "--out", "out", "--overwrite")
    return table("out", "documents")


def texts(*arguments: object) -> dict[Any, str | None]:
    """What a run read, by id."""
    return {row["id"]: row["text"] for row in dedup(*arguments, "--carry", "text", "--pipeline", "copies")}


def refusal(*arguments: object) -> str:
    """The message of a run that bad input ends."""
    message = run("dedup", *arguments, "--out", "refused", status=2).stderr
    assert not Path("refused").exists()
    return message


def write(name: str, content: bytes | str) -> Path:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def json_lines(rows: Sequence[Row]) -> str:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def article(rng: random.Random, sentences: int) -> str:
    """Nonsense that shares no sentence with any other."""
    return "".join(
        "{}的{}{verb}了{}和{}，{}也{other}着{}。".format(
            *rng.sample(WORDS, 6), verb=rng.choice(VERBS), other=rng.choice(VERBS)
        )
        for _ in range(sentences)
    )


def write_corpus(folder: Path, rows: int, first_id: int = 0) -> Path:
    """Three Parquet files in which every tenth row is a copy, exact or nearly, of a row before it."""
    rng = random.Random(7)
    # All articles look a little alike, so most rows are noise, which costs no scoring.
    noise = [chr(code) for code in range(0x4E00, 0x6000)]
    articles = ["".join(rng.choices(noise, k=100)) if row % 10 else article(rng, 5) for row in range(rows)]
    for row in range(9, rows, 10):
        original = articles[rng.randrange(row // 10 + 1) * 10]
        articles[row] = original if row % 20 == 9 else original.replace("，", "、", 1)
    whole = pa.table(
        {"id": range(first_id, first_id + rows), "text": articles, "source": [f"site{row % 3}" for row in range(rows)]}
    )
    folder.mkdir(parents=True)
    for part, start in enumerate(range(0, rows, -(-rows // 3))):
        pq.write_table(whole.slice(start, -(-rows // 3)), folder / f"part-{part}.parquet", row_group_size=1000)
    return folder


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
