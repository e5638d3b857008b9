"""Takes out of a turn what nobody said: the blocks that a host put in, and a model's thoughts.

People also write about these tags, so a pair is a block only where it stands apart from the sentences around it.
"""

import re
from collections.abc import Collection, Iterator

from kgmem.lang.segments import Span

_HOST_TAGS = ("system-reminder", "memory")
_THOUGHT_TAGS = ("think", "thinking")

_MARK = re.compile(
    r"(?P<fence>^[ \t]*+(?:```++|~~~++)[^`\n]*+$)|(?<!`)`++[^`\n]++`++"
    r"|<(?P<closes>/)?(?P<name>[^\s<>/`]++)(?P<attributes>\s[^<>]*+)?>",
    re.MULTILINE,
)
_SENTENCE_ENDED = re.compile(r"(?:\A|[\n.!?。！？>])[ \t]*\Z")
_LOOK_BACK = 40
_SENTENCE_GOES_ON = re.compile(r"[ \t]*+[a-z.,;:!?)'\"`，。？]")
_SPOKEN_OF = re.compile(r"[ .,;:!?)'\"`/，。？]|s\b|</|\Z")
_QUANTITY = re.compile(r"\s*+\d[\d.,]*+ ?\w*+\s*+")


def said(text: str, role: str, host_tags: Collection[str] = ()) -> str:
    """The text without its blocks. One that has none is returned as it is."""
    if "<" not in text:
        return text
    names = {*_HOST_TAGS, *(tag.strip("</>") for tag in host_tags), *(_THOUGHT_TAGS if role == "assistant" else ())}
    pieces, at = [], 0
    for start, end in sorted(_blocks(text, names)):
        pieces.append(text[at:start])
        at = max(at, end)
    return "\n".join(filter(None, map(str.strip, [*pieces, text[at:]]))) if pieces else text


def _blocks(text: str, names: set[str]) -> Iterator[Span]:
    """Found in one pass. Blocks may nest, and one that holds half a code fence still ends."""
    opened: dict[str, list[re.Match[str]]] = {name: [] for name in names}
    seen: set[str] = set()
    in_code: set[str] = set()
    fence = ""
    for mark in _MARK.finditer(text):
        name = mark["name"]
        if line := (mark["fence"] or "").strip():
            fence = ("" if line.startswith(fence) else fence) if fence else line[: len(line) - len(line.lstrip("`~"))]
            in_code.clear()
        elif name not in names:
            continue
        elif not mark["closes"]:
            if fence:
                in_code.add(name)
            elif _starts_apart(mark) or _holds_text(mark):
                opened[name].append(mark)
        elif name in in_code:
            continue
        elif opened[name]:
            if _is_block(opening := opened[name].pop(), mark):
                fence = ""
                yield opening.start(), mark.end()
        elif name in _THOUGHT_TAGS and name not in seen and not fence and _starts_apart(mark) and _ends_apart(mark):
            # Some chat templates open the thoughts in the prompt, so that the reply only closes them.
            yield 0, mark.end()
        seen.add(name)
    for first in (opened[name][0] for name in _THOUGHT_TAGS if opened.get(name)):
        # The model was cut off while it was thinking.
        if _holds_text(first) and not text[: first.start()].strip():
            yield 0, len(text)


def _is_block(opening: re.Match[str], closing: re.Match[str]) -> bool:
    text, start, end = opening.string, opening.end(), closing.start()
    if opening["name"] in _THOUGHT_TAGS and not _starts_apart(opening):
        return False
    # Other programs' XML has this element too, for a size or for more elements. Our own block holds no "<".
    is_unsigned = opening["name"] == "memory" and "note=" not in (opening["attributes"] or "")
    if is_unsigned and (text.find("<", start, end) >= 0 or _QUANTITY.fullmatch(text, start, end)):
        return False
    has_own_lines = text[start] in "\r\n" and text[end - 1] == "\n"
    return has_own_lines or _starts_apart(opening) + _holds_text(opening) + _ends_apart(closing) >= 2


def _starts_apart(tag: re.Match[str]) -> bool:
    return bool(_SENTENCE_ENDED.search(tag.string[max(0, tag.start() - _LOOK_BACK) : tag.start()]))


def _holds_text(opening: re.Match[str]) -> bool:
    return not _SPOKEN_OF.match(opening.string, opening.end())


def _ends_apart(closing: re.Match[str]) -> bool:
    return not _SENTENCE_GOES_ON.match(closing.string, closing.end())
