"""The report in headless Chromium, driven by a script that is appended to a copy of the page."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from support import dedup, run, write

MARKUP = '</script><img src=x onerror="document.title=1">'
RAIN = "气象台今天发布暴雨预警，预计城区降水量将达到80毫米。请市民减少外出，远离河道和低洼地带。"
PROBE = """<script>
const cards = () => document.querySelectorAll("article.pair").length;
const set = (id, value, event) => {
  const control = document.getElementById(id);
  control.value = value;
  control.dispatchEvent(new Event(event));
  return cards();
};
const seen = {
  title: document.title, cards: cards(), images: document.images.length,
  text: document.querySelector("main").textContent,
  conflicts: [...document.querySelectorAll(".text mark.conflict")].map((mark) => mark.textContent),
  missing: set("search", "没有这句话", "input"), found: set("search", "暴雨", "input"),
  variants: set("relation", "variant", "change"), all: set("relation", "", "change"),
};
set("threshold", 1, "input");
seen.moved = document.querySelectorAll(".moves").length;
document.body.replaceChildren(Object.assign(document.createElement("pre"), { textContent: JSON.stringify(seen) }));
</script>"""


def probe(page: Path) -> dict[str, object]:
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert browser, "install Chromium"
    copy = write("probe.html", page.read_bytes() + PROBE.encode())
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --dump-dom"
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *flags.split(), *as_root, f"--user-data-dir={Path('profile').resolve()}"]
    shown = subprocess.run([*command, copy.resolve().as_uri()], capture_output=True, check=True, timeout=120)
    seen: dict[str, object] = json.loads(html.unescape(re.findall("<pre>(.*)</pre>", shown.stdout.decode())[-1]))
    return seen


def test_markup_stays_text_and_the_controls_work() -> None:
    texts = {MARKUP: RAIN, "repost": RAIN + "（责任编辑：王芳）", "other day": RAIN.replace("80", "30")}
    rows = "\n".join(json.dumps({"id": key, "text": MARKUP + text}) for key, text in texts.items())
    dedup(write("rows.jsonl", rows.encode()))
    run("report", "out", "--lang", "en")
    seen = probe(Path("out/report.html"))
    assert (seen["title"], seen["images"]) == ("Duplicate report", 0)
    assert MARKUP + "气象台" in str(seen["text"])
    assert "80" in str(seen["conflicts"]) and "30" in str(seen["conflicts"])
    assert seen["cards"] == seen["found"] == seen["all"]
    assert (seen["missing"], seen["moved"]) == (0, 1)
    assert seen["variants"] in (1, 2) and seen["variants"] != seen["cards"]
