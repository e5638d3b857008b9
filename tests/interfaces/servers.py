"""Real servers on free loopback ports."""

import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import uvicorn

from kgmem.interfaces.server.access import Access
from kgmem.interfaces.server.app import create_app
from kgmem.interfaces.server.tokens import Tokens


def client_of(url):
    return httpx.Client(base_url=url, timeout=120, trust_env=False)


@contextmanager
def in_thread(memory, hosts=()):
    app = create_app(memory, Access.on("127.0.0.1", Tokens(), hosts))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def by_command(log, *options, workers=1):
    """`kgmem serve` in a process of its own, with all that it prints in the file `log`."""
    command = [sys.executable, "-m", "kgmem", "serve", "--port", "0", "--workers", str(workers), *options]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 120
            while not (address := _address_once_ready(log.read_text(), workers)):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            with client_of(address) as client:
                yield client
        finally:
            process.terminate()


def _address_once_ready(printed, workers):
    address = re.search(r"http://127\.0\.0\.1:[1-9]\d*", printed)
    return address and printed.count("startup complete") >= workers and address.group()
