"""Where the embedded store keeps a record's bytes, so that erasing it leaves no copy and needs no VACUUM.

SQLite's `secure_delete` zeroes a deleted row, but not the copies that it left in other pages whenever the B-tree
was rebalanced. A table that is only appended to is never rebalanced. So each record is in a cell: a row that is never
deleted or resized. Deleting a record zeroes its cell in place, and the next record of that size moves in.
"""

from collections import Counter
from itertools import count
from sqlite3 import Cursor

from kgmem.text import digest


def packed(key: bytes, text: bytes, data: bytes | None) -> bytes:
    """A cell's content. It is padded to one of eight sizes in each doubling, so that cells can be used again."""
    content = b"\0".join((key, text, data or b""))
    step = 1 << max(len(content).bit_length() - 4, 0)
    return content.rjust(len(content) + -len(content) % step, b"\0")


def unpacked(content: bytes) -> tuple[str, bytes, bytes]:
    key, _, rest = content.lstrip(b"\0").partition(b"\0")
    text, _, data = rest.partition(b"\0")
    return key.decode(errors="replace"), text, data


def fill_cells(cursor: Cursor, contents: list[bytes]) -> list[int]:
    """Puts each content in a vacant cell or a new one, and returns the cells' numbers."""
    vacant = {
        size: [cell for (cell,) in cursor.execute("SELECT cell FROM vacant WHERE size = ? LIMIT ?", (size, needed))]
        for size, needed in Counter(map(len, contents)).items()
    }
    [(last,)] = cursor.execute("SELECT coalesce(max(cell), 0) FROM cells")
    new = count(last + 1)
    rows = [(content, free.pop() if (free := vacant[len(content)]) else next(new)) for content in contents]
    reused = [(content, cell) for content, cell in rows if cell <= last]
    cursor.executemany("DELETE FROM vacant WHERE size = length(?) AND cell = ?", reused)
    cursor.executemany("UPDATE cells SET content = ? WHERE cell = ?", reused)
    cursor.executemany("INSERT INTO cells (content, cell) VALUES (?, ?)", [row for row in rows if row[1] > last])
    return [cell for _, cell in rows]


def indexed(kind: str, key: str | None) -> str | None:
    """What stands for an id outside the cells. An entry's is found by prefix, and holds no text of a user's."""
    return key if key is None or kind == "entry" else digest(key)
