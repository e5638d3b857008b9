"""Starts, finds and stops the local server."""

import json
import os
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from filelock import FileLock

from kgmem.errors import InputError, StoreError
from kgmem.progress import progress
from kgmem.resources import data_dir
from kgmem.store.neo4j.local import artifacts
from kgmem.store.neo4j.local.home import HOST, USER, create_password, write_settings

BOLT_PORT = 7687
HTTP_PORT = 7474
_START_SECONDS = 300
_STOP_SECONDS = 120
_JAVA_OPTIONS = (
    "-Xms128m",
    # Only a ceiling, for the import of a very large memory in one transaction.
    "-XX:MaxRAMPercentage=40",
    "-XX:+UseSerialGC",
    # The C1 compiler only: C2 would compete for a small machine's cores in its first minutes of work.
    "-XX:TieredStopAtLevel=1",
    "-XX:ReservedCodeCacheSize=160m",
    "-XX:+ExitOnOutOfMemoryError",
    "-Dfile.encoding=UTF-8",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Running:
    """A server that is up."""

    pid: int
    version: str
    bolt_port: int
    http_port: int
    browser_folder: str | None
    """The files served under /browser/."""

    @property
    def url(self) -> str:
        return f"bolt://{HOST}:{self.bolt_port}"

    @property
    def browser_url(self) -> str | None:
        return f"http://{HOST}:{self.http_port}/browser/" if self.browser_folder else None

    def serves(self, url: str) -> bool:
        parts = urlsplit(url)
        return parts.hostname in (HOST, "localhost") and (parts.port or BOLT_PORT) == self.bolt_port


class LocalNeo4j:
    """The server whose data, settings and password are in `home`. It outlives the process that starts it."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = (home or data_dir() / "neo4j").resolve()
        self.password_file = self.home / "password"
        self._state_file = self.home / "server.json"
        self._log_file = self.home / "console.log"
        self._home_argument = f"--home-dir={self.home}"

    @property
    def auth(self) -> tuple[str, str]:
        with self._explained():
            return USER, self.password_file.read_text(encoding="utf-8").strip()

    def status(self) -> Running | None:
        try:
            running = Running(**json.loads(self._state_file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return running if self._is_server(running.pid) else None

    def start(self, bolt_port: int | None = None, http_port: int | None = None) -> Running:
        """Returns once the server answers. One that is already up is left as it is."""
        with self._explained():
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.home / "launcher.lock"):
                running = self.status()
                if running is None:
                    ports = _free_ports(
                        BOLT_PORT if bolt_port is None else bolt_port, HTTP_PORT if http_port is None else http_port
                    )
                    running = self._launch(*ports)
                elif (bolt_port and bolt_port != running.bolt_port) or (http_port and http_port != running.http_port):
                    raise StoreError(
                        f"The local Neo4j is up on ports {running.bolt_port} and {running.http_port}. "
                        "Run `kgmem neo4j stop` before you start it on others."
                    )
                self._await_start(running)
                return running

    def stop(self) -> bool:
        """Shuts the server down cleanly. False if it was not running."""
        running = self.status()
        if running is None:
            return False
        with suppress(psutil.NoSuchProcess):
            psutil.Process(running.pid).terminate()
        if not _wait(lambda: not self._is_server(running.pid), _STOP_SECONDS):
            raise StoreError(
                f"The local Neo4j (pid {running.pid}) is still shutting down after {_STOP_SECONDS} s. "
                f"See {self._log_file}. It is safe to kill: it recovers at its next start."
            )
        self._state_file.unlink(missing_ok=True)
        return True

    def _launch(self, bolt_port: int, http_port: int) -> Running:
        java = artifacts.find_java()
        jars = artifacts.server_jars() / "*"
        browser = artifacts.browser_files()
        if not self.password_file.exists():
            if (self.home / "data" / "databases").exists():
                raise StoreError(
                    f"The local Neo4j has data, but {self.password_file} is gone. Write its password there."
                )
            create_password(self.home, self.password_file)
        write_settings(self.home, bolt_port, http_port)
        command = [
            java,
            *_JAVA_OPTIONS,
            *os.environ.get("KGMEM_NEO4J_JAVA_OPTIONS", "").split(),
            "-cp",
            os.pathsep.join(str(entry) for entry in (jars, browser) if entry),
            "org.neo4j.server.CommunityEntryPoint",
            self._home_argument,
            f"--config-dir={self.home / 'conf'}",
            "--console-mode",
        ]
        with self._log_file.open("wb") as log:
            process = psutil.Popen(
                command, cwd=self.home, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        running = Running(
            pid=process.pid,
            version=artifacts.VERSION,
            bolt_port=bolt_port,
            http_port=http_port,
            browser_folder=str(browser / "browser") if browser else None,
        )
        self._state_file.write_text(json.dumps(asdict(running)), encoding="utf-8")
        _wait(lambda: self._is_server(process.pid) or process.poll() is not None, _START_SECONDS)
        return running

    def _await_start(self, running: Running) -> None:
        # The web server is the last part to come up, after the databases have recovered.
        def answers() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex((HOST, running.http_port)) == 0

        if answers():
            return
        with progress(f"Starting Neo4j {running.version}"):
            _wait(lambda: answers() or not self._is_server(running.pid), _START_SECONDS)
        if not self._is_server(running.pid):
            log = self._log_file.read_text(encoding="utf-8", errors="replace")
            causes = re.findall(r"^(?:Caused by:|Error:?|.* ERROR) (.+)", log, re.MULTILINE) or [log[-300:]]
            raise StoreError(f"Neo4j stopped while starting: {causes[-1].strip()}\nSee {self._log_file}.")
        if not answers():
            raise StoreError(
                f"Neo4j has not answered after {_START_SECONDS} s. See {self._log_file}, "
                "then run `kgmem neo4j start` to wait longer, or `kgmem neo4j stop`."
            )

    def _is_server(self, pid: int) -> bool:
        """Whether the process is this server. The pid alone cannot tell, since pids are reused."""
        try:
            return self._home_argument in psutil.Process(pid).cmdline()
        except psutil.Error:
            return False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"The local Neo4j's files cannot be used ({error}). Check their permissions and the free "
                "space, or set KGMEM_DATA_DIR and KGMEM_CACHE_DIR to other folders."
            ) from error


def _free_ports(bolt_port: int, http_port: int) -> tuple[int, int]:
    """The ports, once they are known to be free. 0 stands for any free one."""
    with socket.socket() as bolt, socket.socket() as http:
        for probe, port, option in ((bolt, bolt_port, "--bolt-port"), (http, http_port, "--http-port")):
            if not 0 <= port < 2**16:
                raise InputError(f"{option} {port} is no port. Give a number up to 65535, or 0 for any free one.")
            # As the server does, so that connections which linger from its last run do not count.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
            try:
                probe.bind((HOST, port))
                probe.listen()
            except OSError as error:
                raise StoreError(
                    f"Port {port} cannot be used ({error.strerror}). Stop what listens there, "
                    f"or choose another with `kgmem neo4j start {option} N`."
                ) from None
        return bolt.getsockname()[1], http.getsockname()[1]


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True
