"""Real HDFS and S3 servers, on loopback only, each for the length of a `with` block."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.interop.hadoop import CACHE, java_command

BUCKET, ACCESS_KEY, SECRET_KEY = "fastmr", "test-access-key", "test/secret+key"


@contextmanager
def _running(command, log, **options):
    with open(log, "wb") as errors:
        options = {"stdout": errors, **options}
        with subprocess.Popen(command, stderr=errors, cwd=log.parent, **options) as process:
            try:
                yield process
            finally:
                process.kill()


@contextmanager
def hdfs_server(folder):
    """Yields its URL."""
    log, pipes = folder / "log", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with _running(java_command("Hdfs", folder / "data"), log, **pipes) as process:
        url = process.stdout.readline().decode().strip()
        assert url.startswith("hdfs://127.0.0.1:"), log.read_text()
        yield url


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def s3_server(folder):
    """SeaweedFS, with the bucket BUCKET. Yields the environment variables that reach it."""
    weed = shutil.which("weed", path=f"{CACHE}/seaweedfs/bin{os.pathsep}{os.environ['PATH']}")
    assert weed, "SeaweedFS is missing; run .ci/install-interop"
    credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    command = [
        *(weed, "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json"),
        # By default it listens on the LAN, and reports to its makers.
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *("-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=0"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    environment = {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_EC2_METADATA_DISABLED": "true",  # or a client asks a cloud's metadata address
    }
    try:
        with _running(command, folder / "log") as process:
            _make_bucket(environment["AWS_ENDPOINT_URL"], process, folder / "log")
            yield environment
    finally:
        for name, port in ports.items():  # no option moves these sockets
            Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(
                missing_ok=True
            )


def s3_client(endpoint):
    """botocore's, which shares no code with fastmr's storage layer."""
    import botocore.config
    import botocore.session

    return botocore.session.Session().create_client(
        "s3",
        region_name="us-east-1",
        endpoint_url=endpoint,
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=SECRET_KEY,
        config=botocore.config.Config(retries={"total_max_attempts": 1}, defaults_mode="legacy"),
    )


def _make_bucket(endpoint, process, log):
    """Returns once the server takes data. A write in its first 15 seconds may still wait."""
    from botocore.exceptions import BotoCoreError, ClientError

    client, deadline = s3_client(endpoint), time.monotonic() + 90
    while True:
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=BUCKET)
            client.put_object(Bucket=BUCKET, Key="ready", Body=bytes(4096))
            return
        except BotoCoreError, ClientError:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
