"""An S3-compatible server and a Spark cluster, both on 127.0.0.1 alone."""

import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import psutil
import pyspark

from support import Environment, environment, free_port, is_listening, wait_until

ACCESS_KEY = "DUMMYACCESSKEY000001"
SECRET_KEY = "dummy-secret-key-0123456789"
SPARK_HOME = Path(pyspark.__file__).parent
SPARK_ENVIRONMENT = {
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    "SPARK_SCALA_VERSION": "2.13",
    "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    "PYSPARK_PYTHON": sys.executable,
    # These JVMs are short-lived, and would spend their time compiling.
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


def start(arguments: list[str], env: Environment, log: Path) -> subprocess.Popen[bytes]:
    with log.open("wb") as output:
        return subprocess.Popen(arguments, env=environment(env), stdout=output, stderr=output, cwd=log.parent)


def stop(process: subprocess.Popen[bytes]) -> None:
    """Kills a process and all that it started, as the loss of its machine would."""
    if process.poll() is None:
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    process.wait()


def store_environment(port: int) -> dict[str, str]:
    endpoint = f"http://127.0.0.1:{port}"
    return {
        "AWS_ENDPOINT_URL": endpoint,
        # Even if leitong's own check broke, no request for credentials would leave this machine.
        "AWS_METADATA_ENDPOINT": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
    }


class Store:
    def __init__(self, port: int, log: Path) -> None:
        self.port, self.log, self.env = port, log, store_environment(port)
        self.client = boto3.client(
            "s3",
            endpoint_url=self.env["AWS_ENDPOINT_URL"],
            region_name=self.env["AWS_REGION"],
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
        )

    def new_bucket(self) -> str:
        name = f"test-{uuid.uuid4().hex[:12]}"
        self.client.create_bucket(Bucket=name)
        return name

    def upload(self, folder: Path, bucket: str, prefix: str) -> str:
        for path in filter(Path.is_file, folder.rglob("*")):
            key = f"{prefix}/{path.relative_to(folder).as_posix()}"
            self.client.put_object(Bucket=bucket, Key=key, Body=path.read_bytes())
        return f"s3://{bucket}/{prefix}"

    def download(self, bucket: str, prefix: str) -> Path:
        for found in self.client.list_objects_v2(Bucket=bucket, Prefix=f"{prefix}/")["Contents"]:
            path = Path(bucket, found["Key"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.client.get_object(Bucket=bucket, Key=found["Key"])["Body"].read())
        return Path(bucket, prefix)


@contextmanager
def object_store(folder: Path, env: Environment | None = None) -> Iterator[Store]:
    port, log = free_port(), folder / "moto.log"
    server = start([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], env or {}, log)
    try:
        wait_until(lambda: is_listening(port) or server.poll() is not None, "the S3 server")
        assert server.poll() is None, log.read_text()
        yield Store(port, log)
    finally:
        stop(server)


class Cluster:
    """A standalone master and its workers, which are given no credentials."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"spark://127.0.0.1:{self.port}"
        self.env = SPARK_ENVIRONMENT | {"SPARK_LOCAL_DIRS": str(folder)}
        self.workers: list[subprocess.Popen[bytes]] = []
        self.master = self._start("master.Master", "master", "--port", str(self.port))
        settings = ["spark.driver.host=127.0.0.1", "spark.ui.enabled=false", "spark.executor.memory=512m"]
        self.flags = ["--spark", self.url, *(part for setting in settings for part in ("--spark-conf", setting))]

    def _start(self, kind: str, name: str, *flags: str) -> subprocess.Popen[bytes]:
        launcher = [str(SPARK_HOME / "bin/spark-class"), f"org.apache.spark.deploy.{kind}"]
        arguments = [*launcher, "--host", "127.0.0.1", "--webui-port", str(free_port()), *flags]
        return start(arguments, self.env, self.folder / f"{name}.log")

    def add_workers(self, count: int) -> None:
        wait_until(lambda: is_listening(self.port), "the Spark master")
        for _ in range(count):
            name = f"worker{len(self.workers)}"
            self.workers.append(self._start("worker.Worker", name, "-c", "1", "-m", "1g", "-d", name, self.url))
        log = self.folder / "master.log"
        wait_until(lambda: log.read_text().count("Registering worker") >= len(self.workers), "the Spark workers")

    def stop(self) -> None:
        for process in [*self.workers, self.master]:
            stop(process)
