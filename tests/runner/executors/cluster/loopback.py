"""A real Dask scheduler and workers, on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time

_DASK = [sys.executable, "-m", "dask"]
_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Loopback:
    """Its processes work in `folder`, where they can see neither the config nor the user's code."""

    def __init__(self, folder):
        self.folder, self._processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(file))
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *arguments, **variables):
        process = subprocess.Popen(
            [*_DASK, *arguments, *_LOCAL],
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self.folder)} | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self._processes.append(process)
        return process

    def add_workers(self, *hosts, **variables):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            wanted = len(client.nthreads()) + len(hosts)
            options = "worker", self.address, "--no-nanny", "--nthreads", "1"
            workers = [self._start(*options, MLBENCH_HOST=host, **variables) for host in hosts]
            client.wait_for_workers(wanted, timeout=120)
        return workers

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()
