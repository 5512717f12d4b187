#!/usr/bin/env python3
"""Draws the chart of docs/performance.md: chart.py 'leitong=1.1' 'rensa=2.1' ... > docs/speed.svg"""

import html
import sys

LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 250, 400, 26


def chart(seconds: dict[str, float]) -> str:
    parts = ['<text x="12" y="22" font-weight="bold">Seconds for 44,000 articles on two cores; less is better</text>']
    for row, (name, taken) in enumerate(sorted(seconds.items(), key=lambda item: item[1])):
        top, width = 36 + row * ROW_HEIGHT, round(BAR_WIDTH * taken / max(seconds.values()))
        colour = "#b3261e" if name.startswith("leitong") else "#8a94a0"
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 14}" text-anchor="end">{html.escape(name)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width}" height="18" fill="{colour}"/>',
            f'<text x="{LABEL_WIDTH + width + 6}" y="{top + 14}">{taken:g}</text>',
        ]
    size = f'width="{LABEL_WIDTH + BAR_WIDTH + 50}" height="{44 + len(seconds) * ROW_HEIGHT}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *parts, "</svg>"])


if __name__ == "__main__":
    print(chart({name: float(taken) for name, taken in (argument.rsplit("=", 1) for argument in sys.argv[1:])}))
