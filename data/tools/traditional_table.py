#!/usr/bin/env python3
"""Prints data/traditional.txt: each traditional character followed by its simplified form, from OpenCC."""

import opencc

# Forms in Taiwan and Hong Kong use that OpenCC leaves alone.
EXTRA = {
    "妳": "你",
    "祂": "他",
    "牠": "它",
    "姊": "姐",
    "瞭": "了",
    "藉": "借",
    "彷": "仿",
    "祇": "只",
    "甦": "苏",
    "揹": "背",
    "甯": "宁",
}
# A simplified word of its own: 幺妹 is not 么妹.
KEEP = "么幺著吒"


def main() -> None:
    converters = [opencc.OpenCC(name) for name in ("t2s", "tw2s", "hk2s")]
    table = dict(EXTRA)
    for character in map(chr, range(0x3400, 0xA000)):
        forms = (converter.convert(character) for converter in converters)
        form = next((form for form in forms if form != character), None)
        if form and len(form) == 1 and ord(form) < 0x10000 and character not in KEEP:
            table[character] = form
    # Folding twice must give what folding once gives.
    pairs = [key + table.get(form, form) for key, form in sorted(table.items()) if table.get(form) != key]
    for start in range(0, len(pairs), 40):
        print("".join(pairs[start : start + 40]))


if __name__ == "__main__":
    main()
