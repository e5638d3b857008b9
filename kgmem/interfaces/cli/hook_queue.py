"""The Claude Code logs whose turns are yet to be stored, and the process that stores them.

A job names a log and holds none of its words. It stays until the log is stored, so a failure or a crash loses nothing.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from kgmem.errors import InputError, KgmemError
from kgmem.exchange.archive import private_file
from kgmem.exchange.readers.dialogue import Format, read_dialogue
from kgmem.interfaces.cli.options import Extractors, open_memory
from kgmem.memory import Memory
from kgmem.resources import data_dir
from kgmem.text import digest

# Claude Code may write an answer to its log only after it has run the Stop hook.
SETTLING_SECONDS = 2.0
_BATCH = 256


class Job(NamedTuple):
    log: str
    session_id: str
    person: str
    project: str


class Queue:
    """The jobs for one store."""

    def __init__(self, url: str | None, extractor: Extractors) -> None:
        self._url, self._extractor = url, extractor
        store = str(Path(url).expanduser().absolute()) if url and "://" not in url else url
        self._folder = data_dir() / "hook" / digest(store)
        self._failure = self._folder / "failure.txt"
        try:
            data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise KgmemError(
                f"Cannot create {self._folder}: {error.strerror}. Set KGMEM_DATA_DIR to a folder that you may write to."
            ) from error

    def put(self, job: Job) -> None:
        with private_file(self._folder / f"{time.time_ns()}-{os.getpid()}.json") as file:
            file.write(json.dumps(job).encode())

    def flush_in_background(self) -> None:
        """Runs `kgmem hook --flush` in a process that outlives this one, and holds none of its pipes."""
        if any(self._folder.glob("*.json")):
            subprocess.Popen(
                [sys.executable, "-P", "-m", "kgmem", "hook", "--flush", "--extractor", self._extractor],
                # Not as an argument, since it may hold a password.
                env=os.environ | {"KGMEM_URL": self._url or ""},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )

    def flush(self) -> None:
        """Does every job, after any process that is already at it. A failure is also kept for the next hook to tell."""
        with FileLock(self._folder / "lock"):
            try:
                self._do_jobs()
            except Exception as error:
                # Other exceptions may quote a message.
                reason = str(error) if isinstance(error, KgmemError) else f"{type(error).__name__}."
                self._failure.write_text(reason, encoding="utf-8")
                raise

    def raise_last_failure(self) -> None:
        try:
            reason = self._failure.read_text(encoding="utf-8")
        except FileNotFoundError:
            return
        self._failure.unlink(missing_ok=True)
        raise KgmemError(f"Storing earlier turns failed: {reason} `kgmem hook --flush` retries what is waiting.")

    def _do_jobs(self) -> None:
        files: dict[bytes, list[Path]] = {}
        for file in sorted(self._folder.glob("*.json")):
            files.setdefault(file.read_bytes(), []).append(file)
        if not files:
            return
        time.sleep(SETTLING_SECONDS)
        faults = []
        with open_memory(self._url, self._extractor) as memory:
            for job, same in files.items():
                try:
                    _store(memory, Job(*json.loads(job)))
                except (InputError, json.JSONDecodeError) as error:
                    # Trying again would not help, and the session's next prompt brings a new job.
                    faults.append(str(error))
                for file in same:
                    file.unlink()
        if faults:
            raise KgmemError(" ".join(faults))


def _store(memory: Memory, job: Job) -> None:
    """Adds the log's new turns. The person's go under their name, since others may share the project."""
    turns = read_dialogue(job.log, format=Format.JSON)
    stored = {episode.id for episode in memory.messages(user_id=job.project, ids=[turn["id"] for turn in turns])}
    new = [
        {**turn, "session_id": job.session_id, "name": job.person if turn["role"] == "user" else None}
        for turn in turns
        if turn["id"] not in stored
    ]
    for start in range(0, len(new), _BATCH):
        memory.add(new[start : start + _BATCH], user_id=job.project)
