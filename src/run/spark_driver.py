"""Runs a planned leitong job on Spark, which supplies placement, retries and barriers and nothing else.

    spark-submit --master MASTER --files /path/to/leitong spark_driver.py /path/to/leitong WORK [TASK FLAGS...]

WORK is the folder that `leitong plan` printed. Run `leitong commit WORK` afterwards.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable

from pyspark import SparkContext, SparkFiles

# The exit status of wrong usage or bad input, which no retry can mend.
BAD_INPUT = 2
# Each process loads the dictionary, so a core gets a few groups of tasks and not one task at a time.
GROUPS_PER_CORE = 1
MAX_TASKS_PER_GROUP = 32


def run_tasks(name: str, arguments: list[str], numbers: Iterable[int]) -> list[str]:
    """Runs some tasks on an executor. Returns the message of a failure that is the input's fault."""
    binary = SparkFiles.get(name)
    if not os.access(binary, os.X_OK):
        binary = shutil.copy(binary, f"{name}.{os.getpid()}")
        os.chmod(binary, 0o700)
    command = [os.path.abspath(binary), "task", *arguments, *map(str, numbers)]
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    if result.returncode not in (0, BAD_INPUT):
        raise RuntimeError(result.stderr or f"leitong ended with status {result.returncode}")
    return [result.stderr] if result.returncode else []


def main(binary: str, work: str, *flags: str) -> int:
    name = os.path.basename(binary)
    with SparkContext(appName="leitong") as spark:
        spark.setLogLevel("WARN")
        cores = spark.getConf().get("spark.task.cpus") or "1"
        while True:
            asked = subprocess.run([binary, "next", work], stdout=subprocess.PIPE, check=False)
            if asked.returncode:
                return asked.returncode
            step = json.loads(asked.stdout)
            if step["stage"] is None:
                return 0
            print("leitong-stage", json.dumps({"stage": step["stage"], "tasks": len(step["tasks"])}), flush=True)
            tasks, arguments = step["tasks"], ["--threads", cores, *flags, work, step["stage"]]
            groups = max(spark.defaultParallelism * GROUPS_PER_CORE, -(-len(tasks) // MAX_TASKS_PER_GROUP))
            rdd = spark.parallelize(tasks, min(groups, len(tasks)))
            for message in rdd.mapPartitions(lambda numbers, given=arguments: run_tasks(name, given, numbers)).collect():
                print("leitong-error", json.dumps(message), flush=True)
                return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
