"""Runs a planned leitong job on Spark, which supplies placement, retries and barriers and nothing else.

    spark-submit --master MASTER --files /path/to/leitong spark_driver.py /path/to/leitong WORK [TASK FLAGS...]

WORK is the folder that `leitong plan` printed. Run `leitong commit WORK` afterwards.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from functools import partial

from pyspark import SparkContext, SparkFiles

# The exit status of wrong usage or bad input, which no retry can mend.
BAD_INPUT = 2
# Each process loads the dictionary, so a core gets a group of tasks and not one task at a time.
MAX_TASKS_PER_GROUP = 32
# These travel inside the tasks, since `spark.executorEnv` would put them on a command line.
CREDENTIALS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
STORE_SETTINGS = (
    "AWS_ENDPOINT",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_VIRTUAL_HOSTED_STYLE_REQUEST",
    "LEITONG_S3_INSTANCE_CREDENTIALS",
)


def call(command: list[str], environment: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """Runs leitong, and raises if it fails in a way that another try may not."""
    result = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False)
    if result.returncode not in (0, BAD_INPUT):
        raise RuntimeError(result.stderr or f"leitong ended with status {result.returncode}")
    return result


def run_tasks(name: str, arguments: list[str], store: dict[str, str], numbers: Iterable[int]) -> list[str]:
    """Runs some tasks on an executor. Returns the message of a failure that is the input's fault."""
    # The executor's own token would not fit the driver's keys.
    replaced = CREDENTIALS if CREDENTIALS[0] in store else ()
    environment = {key: value for key, value in os.environ.items() if key not in replaced} | store
    with tempfile.TemporaryDirectory(dir=".") as folder:
        binary = SparkFiles.get(name)
        if not os.access(binary, os.X_OK):
            binary = shutil.copy(binary, folder)
            os.chmod(binary, 0o700)
        result = call([os.path.abspath(binary), "task", *arguments, *map(str, numbers)], environment)
    return [result.stderr] if result.returncode else []


def report(kind: str, value: object) -> None:
    print(f"leitong-{kind} {json.dumps(value)}", flush=True)


def main(binary: str, work: str, *flags: str) -> int:
    store = {key: os.environ[key] for key in CREDENTIALS + STORE_SETTINGS if key in os.environ}
    with SparkContext(appName="leitong") as spark:
        spark.setLogLevel("WARN")
        cores = spark.getConf().get("spark.task.cpus") or "1"
        while not (asked := call([binary, "next", work])).returncode:
            step = json.loads(asked.stdout)
            stage, tasks = step["stage"], step["tasks"]
            if stage is None:
                return 0
            report("stage", {"stage": stage, "tasks": len(tasks)})
            # Whole waves, or the last would leave cores idle.
            waves = -(-len(tasks) // (MAX_TASKS_PER_GROUP * spark.defaultParallelism))
            groups = min(len(tasks), waves * spark.defaultParallelism)
            run = partial(run_tasks, os.path.basename(binary), ["--threads", cores, *flags, work, stage], store)
            if refusals := spark.parallelize(tasks, groups).mapPartitions(run).collect():
                report("error", refusals[0])
                return BAD_INPUT
        report("error", asked.stderr)
        return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
