"""From a file's bytes to its text: size, archives, encodings and line ends."""

import io
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

import chardet

from kgmem.errors import InputError
from kgmem.exchange.readers.found import note

FILE_BYTES = 500_000_000

_ZIP = b"PK\x03\x04"
_CONVERSATIONS = re.compile(r"(?:^|/)conversations(?:-\d+)?\.json$")
_SAVE_AS_TEXT = "Save it as CSV or as plain text."
_OTHER_FILES = {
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
    """The file's text, or that of each list of conversations in an export's zip."""
    try:
        if isinstance(source, Path):
            with source.open("rb") as file:
                contents = _contents(file)
        else:
            contents = _contents(source)
    except IsADirectoryError:
        raise InputError("This is a folder. Name a file in it, such as conversations.json.") from None
    except OSError as error:
        raise InputError(f"Cannot read it ({error.strerror or 'damaged'}). Check the path.") from None
    return [_tidied(_decoded(data, encoding)) for data in contents]


def _contents(file: BinaryIO) -> list[bytes]:
    if not file.seekable():
        # A pipe tells its size only by being read.
        data = file.read(FILE_BYTES + 1)
        _check_size(len(data))
        file = io.BytesIO(data)
    start, head = file.tell(), file.read(16)
    if head.startswith(_ZIP):
        return _unzipped(file)
    for magic, kind in _OTHER_FILES.items():
        if head.startswith(magic):
            raise InputError(f"This is {kind}")
    _check_size(file.seek(0, io.SEEK_END) - start)
    file.seek(start)
    data = file.read(FILE_BYTES + 1)
    _check_size(len(data))
    return [data]


def _check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(f"It holds more than {FILE_BYTES // 10**6} MB of text. Split it into smaller files.")


def _unzipped(file: BinaryIO) -> list[bytes]:
    try:
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            members = [archive.getinfo(name) for name in sorted(names) if _CONVERSATIONS.search(name)]
            if members:
                _check_size(sum(member.file_size for member in members))
                # With a length, no more is inflated than the archive declared.
                return [archive.open(member).read(member.file_size + 1) for member in members]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OSError):
        raise InputError("The zip is damaged or encrypted. Download it again, or unpack it.") from None
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise InputError(f"This is a spreadsheet or a word processor's document. {_SAVE_AS_TEXT}")
    raise InputError("The zip has no conversations.json. Unpack it, and name the file that holds the chat.")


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
        raise InputError("This is not a text file. Give JSON, CSV or a transcript, or name its --encoding.")
    # What is copied from a terminal keeps its colours, and what is copied from a chat its code fence.
    text = _COLOUR.sub("", text)
    if (opening := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        return "\n" * opening[0].count("\n") + text.rstrip()[opening.end() : -3]
    return text
