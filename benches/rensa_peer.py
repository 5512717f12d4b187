#!/usr/bin/env python3
"""MinHash over character 5-grams with rensa, as its own documentation uses it: rensa_peer.py IN.parquet OUT.parquet"""

import re
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from rensa import RMinHash, RMinHashLSH

PERMUTATIONS, BANDS, THRESHOLD, GRAM = 128, 16, 0.7, 5


def main(source: str, target: str) -> None:
    table = pq.read_table(source, columns=["id", "text"])
    index, sketches, keepers = RMinHashLSH(THRESHOLD, PERMUTATIONS, BANDS), [], []
    for row, text in enumerate(table["text"].to_pylist()):
        letters, sketch = re.sub(r"\W+", "", text or "").lower(), RMinHash(PERMUTATIONS, 1)
        sketch.update([letters[at : at + GRAM] for at in range(max(1, len(letters) - GRAM + 1))])
        sketches.append(sketch)
        keepers.append(min((i for i in index.query(sketch) if sketch.jaccard(sketches[i]) >= THRESHOLD), default=row))
        if keepers[row] == row:
            index.insert(row, sketch)
    pq.write_table(pa.table({"id": table["id"], "cluster_id": table["id"].take(keepers)}), target)


if __name__ == "__main__":
    main(*sys.argv[1:])
