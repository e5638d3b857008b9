"""Cuts a message into the clauses that its speaker asserts.

Questions, suppositions, quotations, role-play, code and pasted documents are left out here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kgmem.extract.chinese.patterns import pattern
from kgmem.extract.chinese.phrase import Phrase
from kgmem.extract.protocol import Turn
from kgmem.text import HAN
from kgmem.time.chinese import find_times
from kgmem.time.chinese.script import simplified
from kgmem.time.mention import TimeMention

_CODE = r"(?s)```.*?(?:```|$)|`[^`\n]+`|https?://[!-~]+|(?m:^[ \t]*>[^\n]*)"
_QUOTED = (
    r"《[^》\n]{1,60}》|“[^”]{1,2000}”|「[^」]{1,2000}」|『[^』]{1,2000}』|‘[^’\n]{1,200}’|\"[^\"]{1,2000}\""
)
_SENTENCE = r"[^。！!？?；;\n]+[。！!？?；;]*"
_PAUSE = (
    rf"[^\w◷□¤、《》“”「」\"‘’：:.,+#%/'·¥￥ -]+|(?<![0-9]),|,(?![0-9]{{3}})|\.{{2,}}|\.(?![a-z0-9])"
    rf"|(?<=[{HAN}]) +(?=[{HAN}◷])|(?<=[了啦]) +|(?<=[说下是哈])[：:](?=我)"
)
# No one's own clause is longer, and the patterns are spared long runs of text.
_LONGEST_CLAUSE = 60
_LONGEST_TITLE = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Clause:
    phrase: Phrase
    span: tuple[int, int]
    sentence: int
    """The number of its sentence."""
    accomplished: bool = False
    """It came before 之后, so it has happened."""
    times: tuple[TimeMention, ...] = ()
    times_ahead: tuple[TimeMention, ...] = ()
    """The same expressions, read in the future tense."""


def asserted_clauses(text: str, turn: Turn) -> list[Clause]:
    """The clauses of `text`, with its dates read as of the turn."""
    plain = _without_other_voices(plain_text(text))
    times = find_times(plain, turn.now, week_start=turn.week_start)
    ahead = find_times(plain, turn.now, week_start=turn.week_start, tense="future") if times else []
    for mention in times:
        start, end = mention.span
        plain = plain[:start] + "◷" * (end - start) + plain[end:]
    message = Phrase(text, plain)
    clauses: list[Clause] = []
    for number, sentence in enumerate(pattern(_SENTENCE).finditer(plain)):
        for start, end, accomplished in _assertions(plain, *sentence.span()):
            if message[start:end].has("{fiction}"):
                return clauses
            if message[start:end].has("{joke}"):
                clauses = [clause for clause in clauses if clause.sentence < number - 1]
            elif end - start <= _LONGEST_CLAUSE:
                clauses.append(
                    Clause(
                        phrase=message[start:end],
                        span=(start, end),
                        sentence=number,
                        accomplished=accomplished,
                        times=tuple(time for time in times if start <= time.span[0] < end),
                        times_ahead=tuple(time for time in ahead if start <= time.span[0] < end),
                    )
                )
    return clauses


def plain_text(text: str) -> str:
    """The text in simplified characters and lower case, each character in its place."""
    return re.sub("[A-Z]+", lambda capitals: capitals[0].lower(), simplified(text))


def _without_other_voices(plain: str) -> str:
    def blank(match: re.Match[str]) -> str:
        return "¤" * len(match[0])

    def quotation(match: re.Match[str]) -> str:
        inner = match[0][1:-1]
        is_title = match[0][0] == "《" or (
            len(inner) <= _LONGEST_TITLE and not re.search("[我你，。]", inner)
        )
        return match[0][0] + "□" * len(inner) + match[0][-1] if is_title else blank(match)

    plain = pattern(_QUOTED).sub(quotation, pattern(_CODE).sub(blank, plain))
    if document := pattern("{document}").search(plain):
        plain = plain[: document.end()]
    return pattern(r"{report}[^\n]*").sub(blank, plain)


def _assertions(plain: str, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
    """The bounds of each asserted clause of a sentence, and whether it is accomplished."""
    pieces = list(_pieces(plain, start, end))
    asks = [bool(pattern("{question}").search(plain[first:last])) for first, last in pieces]
    if pieces and not any(asks) and re.search("[？?]", plain[pieces[-1][1] : end]):
        asks[-1] = True
    for (first, last), is_question in zip(pieces, asks, strict=True):
        if pattern("{supposition}").search(plain[first:last]):
            return
        if pattern("{fiction}").search(plain[first:last]):
            yield first, last, False
        elif after := pattern("{after}").search(plain[first:last]):
            # In "退休以后想去云南" the retiring is still to come.
            if not pattern("{foreseen}").search(plain, first + after.end(), end):
                yield first, first + after.start(), True
            if not is_question and first + after.end() < last:
                yield first + after.end(), last, False
        elif not is_question:
            yield first, last, False


def _pieces(plain: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    sentence = plain[start:end]
    cuts = [match.span() for match in pattern(_PAUSE).finditer(sentence)]
    cuts += [(match.start(), match.start()) for match in pattern("{clause_opening}").finditer(sentence)]
    position = 0
    for cut, resume in [*sorted(cuts), (len(sentence), len(sentence))]:
        piece = sentence[position:cut]
        if piece.strip():
            yield start + cut - len(piece.lstrip()), start + position + len(piece.rstrip())
        position = max(position, resume)
