"""The export format: JSON Lines, with a header, a line for each record, and a checksum at the end."""

import codecs
import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from kgmem.errors import InputError
from kgmem.model import Record
from kgmem.store.codec import KINDS, decode, encode

VERSION = 1

Snapshot = tuple[str, list[Record]]
"""A user's id and records."""


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner may read, and that takes the place of `path` once it is complete."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".kgmem-") as scratch:
            draft = Path(scratch) / "draft"
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                yield file
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check its folder and the free space.") from error


def write(path: Path, snapshots: Iterable[Snapshot]) -> None:
    if _is_a_store(path):
        raise InputError(f"{path} is a database, and an export would replace it. Choose another name.")
    checksum = hashlib.sha256()
    with private_file(path) as file:
        file.write(_line({"kgmem": VERSION}))
        for user_id, records in snapshots:
            for record in records:
                line = _line({"user": user_id, "kind": type(record).__name__.lower(), "record": encode(record)})
                checksum.update(line)
                file.write(line)
        file.write(_line({"sha256": checksum.hexdigest()}))


def read(path: Path) -> Iterator[Snapshot]:
    """Each user in turn. It raises at the end if the file is not whole, so read it through before writing."""
    for user_id, rows in groupby(_records(path), key=lambda row: row[0]):
        yield user_id, [record for _, record in rows]


def _records(path: Path) -> Iterator[tuple[str, Record]]:
    checksum, stated = hashlib.sha256(), None
    for index, (number, value) in enumerate(_values(path)):
        if index == 0:
            _check_header(path, value)
        elif isinstance(value, dict) and "sha256" in value and stated is None:
            stated = value["sha256"]
        else:
            try:
                checksum.update(_line(value))
                yield value["user"], decode(KINDS[value["kind"]], value["record"])
            except (KeyError, TypeError, ValueError, AttributeError, ArithmeticError):
                raise InputError(
                    f"{path}, line {number}: this is not a record of an export. Export it again."
                ) from None
    if stated != checksum.hexdigest():
        raise InputError(f"{path} was cut short or edited after it was exported. Export it again.")


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    number = 0
    try:
        with path.open("rb") as file:
            utf16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        with path.open(encoding="utf-16" if utf16 else "utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield number, json.loads(line)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text, as an export is. Export it again, or save it as UTF-8.") from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{path}, line {number}: this is not a line of an export. For dialogue, use `kgmem add`."
        ) from None


def _check_header(path: Path, header: Any) -> None:
    version = header.get("kgmem") if isinstance(header, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} is not a kgmem export. For dialogue, use `kgmem add`.")
    if version > VERSION:
        raise InputError(f"{path} has format {version}, from a newer kgmem. Upgrade kgmem to read it.")


def _is_a_store(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _line(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, sort_keys=True).encode() + b"\n"
