"""A real S3 server and a real Ray cluster, on loopback only."""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

KEY, SECRET = "test-key", "test-secret"


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@contextmanager
def s3_server(folder):
    """SeaweedFS, which makes a bucket when it is first written to. Yields the storage options."""
    from obstore.exceptions import BaseError
    from obstore.store import S3Store

    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    identity = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    reader = {"name": "reader", "credentials": [{"accessKey": "reader", "secretKey": SECRET}]}
    (folder / "s3.json").write_text(
        json.dumps({"identities": [identity, reader | {"actions": ["Read", "List"]}]})
    )
    flags = ports | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "dir": folder,
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 32,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    options = {
        "endpoint": f"http://127.0.0.1:{ports['s3.port']}",
        "region": "us-east-1",
        "access_key_id": KEY,
        "secret_access_key": SECRET,
    }
    command = ["weed", "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
        patch.dict(os.environ, AWS_EC2_METADATA_DISABLED="true", NO_PROXY="127.0.0.1"),
    ):
        try:
            bucket = S3Store("indexes", client_options={"allow_http": True}, **options)
            deadline = time.monotonic() + 90
            while True:
                try:
                    bucket.put("ready", b"yes")
                    break
                except BaseError, OSError:
                    assert server.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                    time.sleep(0.3)
            yield options | {"allow_http": "true"}
        finally:
            server.kill()


RAY_ENVIRONMENT = {
    # Read when Ray is imported. It keeps every node on loopback, and Ray from looking for a route out.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "disabled",
    # By default workers yield to every other process, and starve on a busy machine.
    "RAY_worker_niceness": "0",
}


@contextmanager
def ray_cluster(folder):
    """Two nodes of one core each. Yields the cluster."""
    with patch.dict(os.environ, RAY_ENVIRONMENT, RAY_TMPDIR=str(folder)):
        from ray._private import node, ray_constants
        from ray.cluster_utils import Cluster

        assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before it could be kept on loopback"
        cluster = Cluster(enable_token_auth=False)
        # The dashboard process asks cloud metadata services where it runs, even with usage reports off.
        # Naming zero TPUs stops the other such look-up.
        settings = {"num_cpus": 1, "resources": {"TPU": 0}, "node_ip_address": "127.0.0.1"}
        try:
            with patch.object(node.Node, "start_api_server"):
                cluster.add_node(include_dashboard=False, no_monitor=True, **settings)
                cluster.add_node(**settings)
            yield cluster
        finally:
            cluster.shutdown()
