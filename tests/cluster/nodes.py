"""A real Ray cluster on this machine, which cannot reach outside it.

It must run in network and mount namespaces of its own, as `make test-cluster` arranges. Every
node, and the driver, has its scratch at the same path, and there a folder that only it can see.
"""

import ctypes
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

CLONE_NEWNS = 0x20000


def keep_ray_inside(home):
    """Before Ray is imported: no metadata services, usage reports or public DNS."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError("run this through `make test-cluster` or `make bench-cluster`")
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(
        HOME=str(home),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="http://127.0.0.1:9",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        AWS_EC2_METADATA_DISABLED="true",
        RAY_TMPDIR=str(home.parent),
    )


class Nodes:
    def __init__(self, folder, store_bytes):
        from ray.cluster_utils import Cluster

        self.folder, self.private, self._store_bytes = folder, folder / "private", store_bytes
        self.private.mkdir()
        self.cluster, self.alive, self._threads = Cluster(shutdown_at_exit=False), {}, []
        quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 1000}
        # The head has no CPU, so that any node that holds work may be killed.
        self._start(0, include_dashboard=False, _system_config=quick)
        self._mount("driver")
        os.environ["TMPDIR"] = str(self.private)

    def _mount(self, name):
        (self.folder / name).mkdir()
        subprocess.run(["mount", "--bind", self.folder / name, self.private], check=True)

    def _start(self, cores, **settings):
        resources = {"num_cpus": cores, "resources": {"TPU": 0}}
        return self.cluster.add_node(object_store_memory=self._store_bytes, **resources, **settings)

    def add(self, cores=1):
        """From a thread with mounts of its own, which must outlive the node's processes."""
        name = f"node{len(self._threads)}"

        def start():
            assert ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0
            self._mount(name)
            (self.private / "name").write_text(name)
            return self._start(cores)

        self._threads.append(ThreadPoolExecutor(1))
        self.alive[name] = self._threads[-1].submit(start).result()

    def kill(self, name):
        self.cluster.remove_node(self.alive.pop(name), allow_graceful=False)


@contextmanager
def ray_cluster(folder, nodes, store_bytes=200 << 20):
    keep_ray_inside(Path(folder, "home"))
    cluster = Nodes(Path(folder), store_bytes)
    try:
        for _ in range(nodes):
            cluster.add()
        yield cluster
    finally:
        import ray

        ray.shutdown()
        cluster.cluster.shutdown()
        del os.environ["TMPDIR"]
        subprocess.run(["umount", "--lazy", cluster.private], check=True)
