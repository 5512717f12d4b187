"""The audit pipeline on a spreadsheet of proposals."""

import random

import pytest

from support import Row, article, dedup, record, table, write

FORM = "本人郑重承诺所填内容真实有效，如有不实愿意承担一切后果。请申请人按照填表说明逐项认真填写下列各个栏目。"
COPIED = (
    "黄河中游的淤地坝大多建于上世纪七十年代，如今已有不少接近淤满。"
    "我们打算用无人机逐一测量库容，再结合降雨记录推算溃坝风险。"
    "测量结果将交给当地水利部门，作为安排除险加固顺序的依据。"
)
OWN = {
    "001": "课题组长期在陕北开展野外调查，积累了丰富的第一手资料。",
    "002": "申请人曾主持两项省级课题，熟悉遥感影像的解译方法。",
    "003": "古籍修复离不开手工纸，而会造这种纸的作坊越来越少。",
}
TEXTS = {"001": FORM + COPIED + OWN["001"], "002": FORM + OWN["002"] + COPIED, "003": FORM + OWN["003"]}


def letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def audit(*flags: str) -> tuple[dict[str, float], list[Row]]:
    about = {"001": "张三,黄河大学,2023", "002": "张三,黄河大学水利学院,2024", "003": "李四,南方图书馆,2024"}
    lines = ["编号,摘要,申请人,单位,年度", *(f"{key},{text},{about[key]}" for key, text in TEXTS.items())]
    path = write("proposals.csv", "\r\n".join(lines).encode("gb18030"))
    form = write("form.txt", FORM.encode("gb18030"))
    found = dedup(
        path, "--pipeline", "audit", "--id-column", "编号", "--text-column", "摘要", "--template", form, *flags
    )
    assert all(row["keep"] for row in found)
    return {row["id"]: row["overlap_rate"] for row in found}, table("out", "pairs")


def test_the_form_counts_for_neither_passages_nor_rates() -> None:
    rates, [pair] = audit()
    expected = {key: letters(COPIED) / letters(COPIED + OWN[key]) for key in ["001", "002"]} | {"003": 0}
    assert rates == pytest.approx(expected, abs=0.02)
    for side in "ab":
        text = TEXTS[pair[f"id_{side}"]]
        shared = "".join(text[passage[f"start_{side}"] : passage[f"end_{side}"]] for passage in pair["passages"])
        assert shared.replace("。", "") == COPIED.replace("。", "")


@pytest.mark.parametrize(
    ("flag", "column", "is_compared"),
    [
        ("--within", "申请人", True),
        ("--within", "年度", False),
        ("--across", "申请人", False),
        ("--across", "年度", True),
    ],
)
def test_columns_decide_who_is_compared(flag: str, column: str, is_compared: bool) -> None:
    rates, pairs = audit(flag, column)
    assert (len(pairs), rates["001"] > 0) == (int(is_compared), is_compared)


def test_a_field_is_mixed_into_the_score_and_shown() -> None:
    (_, [plain]), (_, [mixed]) = audit(), audit("--field", "单位=0.3")
    [field] = mixed["fields"]
    assert field["column"] == "单位" and 0 < field["similarity"] < 1
    assert mixed["score"] == pytest.approx(0.7 * plain["score"] + 0.3 * field["similarity"], abs=0.001)


def test_a_form_is_inferred_from_how_widely_it_recurs() -> None:
    rng = random.Random(3)
    rows = "".join(f"{number},{FORM}{article(rng, 3)}\n" for number in range(100))
    found = dedup(write("a.csv", "id,text\n" + rows), "--pipeline", "audit")
    assert sorted(row["overlap_rate"] for row in found)[50] == 0
    assert "本人郑重承诺" in "".join(record("out")["template"])
