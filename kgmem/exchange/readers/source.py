"""From a file's bytes to its text: size, archives, encodings and line ends."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import chardet

from kgmem.errors import InputError
from kgmem.exchange.readers.found import note

FILE_BYTES = 500_000_000

_ZIP = b"PK\x03\x04"
# What holds the chats in an export of ChatGPT or Claude, of Telegram, and of WhatsApp.
_CHAT_FILES = (r"conversations(?:-\d+)?\.json", r"result\.json", r"_chat\.txt|(?!\._).*WhatsApp.*\.txt")
# OpenAI's privacy portal packs the export, and zips of other data, into one more zip.
_INNER_ZIPS = (r"(?!\._).*(?i:conversations).*\.zip", r"(?!\._).*\.zip")
_SAVE_AS_TEXT = "Save it as CSV or as plain text."
_OTHER_FILES = {
    _ZIP: f"a zip, or a word processor's document. {_SAVE_AS_TEXT}",
    b"\xd0\xcf\x11\xe0": f"an Excel or Word document. {_SAVE_AS_TEXT}",
    b"%PDF-": f"a PDF. {_SAVE_AS_TEXT}",
    b"{\\rtf": f"rich text. {_SAVE_AS_TEXT}",
    b"\x1f\x8b": "compressed with gzip. Unpack it first.",
    b"SQLite format 3": "a database. If it is a kgmem store, use `kgmem copy`.",
}
# In a short file one single-byte code page cannot be told from another, so the others need --encoding.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FENCE = re.compile(r"\s*```\w*\n")


def read_texts(source: Path | BinaryIO, encoding: str | None) -> list[str]:
    """The file's text, or that of each file of chats in an export's zip."""
    with _opened(source) as file:
        contents = _unzipped(file) if _head(file).startswith(_ZIP) else [_whole(file)]
    return [_unfenced(_tidied(_decoded(data, encoding))) for data in contents]


def read_text(source: Path | BinaryIO, encoding: str | None) -> str:
    """The text of a file that is a document."""
    try:
        with _opened(source) as file:
            data = _whole(file)
        return _tidied(_decoded(data, encoding))
    except InputError as error:
        raise InputError(f"{name_of(source)}: {error}") from None


def name_of(source: Path | BinaryIO) -> str:
    return str(source) if isinstance(source, Path) else "input"


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[BinaryIO]:
    """The source as a file that can seek."""
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            # A pipe tells its size only by being read.
            yield file if file.seekable() else io.BytesIO(_bounded(file))
    except IsADirectoryError:
        raise InputError("This is a folder. Name a file in it, such as conversations.json.") from None
    except OSError as error:
        raise InputError(f"Cannot read it ({error.strerror or 'damaged'}). Check the path.") from None


def _head(file: BinaryIO) -> bytes:
    start, head = file.tell(), file.read(16)
    file.seek(start)
    return head


def _whole(file: BinaryIO) -> bytes:
    start, head = file.tell(), _head(file)
    for magic, kind in _OTHER_FILES.items():
        if head.startswith(magic):
            raise InputError(f"This is {kind}")
    _check_size(file.seek(0, io.SEEK_END) - start)
    file.seek(start)
    return _bounded(file)


def _bounded(file: BinaryIO) -> bytes:
    data = file.read(FILE_BYTES + 1)
    _check_size(len(data))
    return data


def _check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(f"It holds more than {FILE_BYTES // 10**6} MB of text. Split it into smaller files.")


def _unzipped(file: BinaryIO) -> list[bytes]:
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            members = _members(archive, _CHAT_FILES)
            for _, inner in [] if members else _members(archive, _INNER_ZIPS):
                members += _members(zipfile.ZipFile(archive.open(inner)), _CHAT_FILES)
            if members:
                _check_size(sum(member.file_size for _, member in members))
                # With a length, no more is inflated than the archive declared.
                return [holder.open(member).read(member.file_size + 1) for holder, member in members]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OSError):
        raise InputError("The zip is damaged or encrypted. Download it again, or unpack it.") from None
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise InputError(f"This is a spreadsheet or a word processor's document. {_SAVE_AS_TEXT}")
    raise InputError("The zip has no conversations.json. Unpack it, and name the file that holds the chat.")


def _members(archive: zipfile.ZipFile, patterns: tuple[str, ...]) -> list[tuple[zipfile.ZipFile, zipfile.ZipInfo]]:
    """The files, in any folder, whose names match the first pattern that any does."""
    for pattern in patterns:
        if names := [name for name in archive.namelist() if re.fullmatch(pattern, name.rpartition("/")[2])]:
            return [(archive, archive.getinfo(name)) for name in sorted(names)]
    return []


def _decoded(data: bytes, encoding: str | None) -> str:
    name = encoding or chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=FILE_BYTES)["encoding"] or "utf-8"
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(name, "ignore").count("\n") + 1
        raise InputError(
            f"Line {line} is not valid {name.upper()}. Save the file as UTF-8, or name its encoding with --encoding."
        ) from None
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is no known encoding. Try utf-8, gb18030 or cp1252.") from None
    if not (encoding or text.isascii() or name.lower().startswith("utf")):
        note(f"The file is not UTF-8, and was read as {name.lower()}. If that is wrong, use --encoding.")
    return text


def _tidied(text: str) -> str:
    # Concatenated files have a byte-order mark at the start of each, and DOS ends a file with Ctrl-Z.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a\0")
    if len(_BINARY.findall(text[:2000])) > 4:
        raise InputError("This is not a text file. Give a file of text, or name its --encoding.")
    # What is copied from a terminal keeps its colours.
    return _COLOUR.sub("", text)


def _unfenced(text: str) -> str:
    """What is copied from a chat keeps its code fence."""
    if (opening := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        return "\n" * opening[0].count("\n") + text.rstrip()[opening.end() : -3]
    return text
