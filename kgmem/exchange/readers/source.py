"""From a file's bytes to its text: size, archives, encodings and line ends."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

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
# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_FENCE = re.compile(r"\s*```\w*\n")
_SAMPLE = 200_000
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
# What other code pages look like when they are read as Windows-1252.
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7fÀ-ÿœŒ‘’“”„–—…•€£¥¢°«»¿¡·©®™§ºª´½¼¾²±µ\xa0]|[À-ÿ]{4}|[a-z][À-Þ]|[A-Z][ÐÒÓÔÕ][a-z]| [ÐÑÒ]"
)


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
    stated = next((name for mark, name in _MARKS.items() if data.startswith(mark)), encoding)
    name = stated or _wide_encoding(data) or "utf-8"
    try:
        return data.decode(name)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(name, "ignore").count("\n") + 1
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is no known encoding. Try utf-8, gb18030 or cp1252.") from None
    if stated is None and (text := _legacy_text(data)) is not None:
        return text
    raise InputError(
        f"Line {line} is not valid {name.upper()}. Save the file as UTF-8, or name its encoding with "
        f"--encoding{_suggestion(data)}."
    )


def _wide_encoding(data: bytes) -> str | None:
    """UTF-16 without its mark shows by the zero half of each ASCII character."""
    even, odd = data[:2000:2].count(0), data[1:2000:2].count(0)
    if max(even, odd) * 40 < len(data[:2000]) or min(even, odd) * 2 >= max(even, odd):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _legacy_text(data: bytes) -> str | None:
    """The text, if it plainly reads as Chinese or Western Windows saves it. Detectors err on short files."""
    as_utf8 = data.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    sound = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - broken
    for name, fits, possible in (("gb18030", _is_chinese, sound < broken), ("cp1252", _is_western, not sound)):
        try:
            text = data.decode(name)
        except UnicodeDecodeError:
            continue
        if possible and fits(text):
            note(f"The file is not UTF-8, and was read as {name}. If that is wrong, use --encoding.")
            return text
    return None


def _is_chinese(text: str) -> bool:
    """Mostly GB 2312's punctuation and common characters, some from rows that Korean leaves empty."""
    rows = [character.encode("gb2312", "replace")[0] for character in _NON_ASCII.findall(text[:_SAMPLE])]
    common = sum(0xA1 <= row <= 0xA3 or 0xB0 <= row <= 0xD7 for row in rows)
    return common >= 0.85 * len(rows) and any(0xC9 <= row <= 0xD7 for row in rows)


def _is_western(text: str) -> bool:
    return not _NOT_WESTERN.search(text)


def _suggestion(data: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(data[:_SAMPLE]).best()
    return f" (it may be {best.encoding})" if best and best.encoding not in ("ascii", "utf_8") else ""


def _tidied(text: str) -> str:
    # Files that were joined have a mark at the start of each, and DOS ends one with Ctrl-Z.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a\0")
    if len(_BINARY.findall(text[:2000])) > 4:
        raise InputError("This is not a text file. Give JSON, CSV or a transcript, or name its --encoding.")
    # What is copied from a terminal keeps its colours, and what is copied from a chat its code fence.
    text = _COLOUR.sub("", text)
    if (opening := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        return "\n" * opening[0].count("\n") + text.rstrip()[opening.end() : -3]
    return text
