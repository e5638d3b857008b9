"""Cuts a message into the clauses that its speaker asserts.

Questions, suppositions, quotations, role-play, code and pasted documents are left out here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kgmem.extract.chinese.patterns import any_of, pattern
from kgmem.extract.chinese.phrase import Phrase
from kgmem.extract.protocol import Turn
from kgmem.lang.chinese.script import simplified
from kgmem.lang.chinese.times import find_times
from kgmem.lang.segments import HAN
from kgmem.resources import lexicon
from kgmem.time.mention import TimeMention

_CODE = r"(?s)```.*?(?:```|$)|`[^`\n]+`|https?://[!-~]+|(?m:^[ \t]*>[^\n]*)"
_QUOTED = r"《[^》\n]{1,60}》|“[^”]{1,2000}”|「[^」]{1,2000}」|『[^』]{1,2000}』|‘[^’\n]{1,200}’|\"[^\"]{1,2000}\""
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
    sentence: int = 0
    """The number of its sentence."""
    marks: frozenset[str] = frozenset()
    """Those that it gets from the rest of the message."""
    times: tuple[TimeMention, ...] = ()
    times_ahead: tuple[TimeMention, ...] = ()
    """The same expressions, read in the future tense."""

    def part(self, first: int, last: int) -> "Clause":
        start, end = self.span[0] + first, self.span[0] + last
        return replace(
            self,
            phrase=self.phrase[first:last],
            span=(start, end),
            times=tuple(time for time in self.times if start <= time.span[0] < end),
            times_ahead=tuple(time for time in self.times_ahead if start <= time.span[0] < end),
        )

    def cut(self, position: int) -> tuple["Clause", "Clause"]:
        return self.part(0, position), self.part(position, len(self.phrase))

    def marked(self, mark: str) -> "Clause":
        return replace(self, marks=self.marks | {mark})


def asserted_clauses(text: str, turn: Turn) -> list[Clause]:
    """The clauses of `text`, with its dates read as of the turn."""
    message = _whole(text, turn)
    clauses: list[Clause] = []
    for number, match in enumerate(pattern(_SENTENCE).finditer(message.phrase.plain)):
        sentence = replace(message.part(*match.span()), sentence=number)
        pieces = [sentence.part(*bounds) for bounds in _pieces(sentence.phrase.plain)]
        ends = (i for i, piece in enumerate(pieces) if piece.phrase.has("{fiction}|{joke}"))
        end = next(ends, len(pieces))
        if end < len(pieces) and pieces[end].phrase.has("{joke}"):
            clauses = [clause for clause in clauses if end or clause.sentence < number - 1]
            pieces, end = pieces[end + 1 :], len(pieces)
        clauses += [c for c in _assertions(pieces[:end], sentence) if len(c.phrase) <= _LONGEST_CLAUSE]
        if end < len(pieces):
            break
    return clauses


def _whole(text: str, turn: Turn) -> Clause:
    plain = _without_other_voices(plain_text(text))
    cues = {mark for mark, words in lexicon("chinese/marks")["cues"].items() if pattern(any_of(words)).search(plain)}
    times = find_times(plain, turn.now, week_start=turn.week_start)
    ahead = find_times(plain, turn.now, week_start=turn.week_start, tense="future") if times else []
    masked = list(plain)
    for start, end in (time.span for time in times):
        masked[start:end] = "◷" * (end - start)
    return Clause(
        phrase=Phrase(text, "".join(masked)),
        span=(0, len(text)),
        marks=frozenset(cues),
        times=tuple(times),
        times_ahead=tuple(ahead),
    )


def plain_text(text: str) -> str:
    """The text in simplified characters and lower case, each character in its place."""
    return re.sub("[A-Z]+", lambda capitals: capitals[0].lower(), simplified(text))


def _without_other_voices(plain: str) -> str:
    def blank(match: re.Match[str]) -> str:
        return "¤" * len(match[0])

    def quotation(match: re.Match[str]) -> str:
        inner = match[0][1:-1]
        is_title = match[0][0] == "《" or (len(inner) <= _LONGEST_TITLE and not re.search("[我你，。]", inner))
        return match[0][0] + "□" * len(inner) + match[0][-1] if is_title else blank(match)

    plain = pattern(_QUOTED).sub(quotation, pattern(_CODE).sub(blank, plain))
    if document := pattern("{document}").search(plain):
        plain = plain[: document.end()]
    return pattern(r"{report}[^\n]*").sub(blank, plain)


def _assertions(pieces: list[Clause], sentence: Clause) -> Iterator[Clause]:
    asks = [bool(piece.phrase.has("{question}")) and not piece.phrase.has("^要[问说].*[，,]") for piece in pieces]
    if pieces and not any(asks) and sentence.phrase[pieces[-1].span[1] - sentence.span[0] :].has("[？?]"):
        asks[-1] = True
    supposing = False
    for piece, is_question in zip(pieces, asks, strict=True):
        phrase = piece.phrase
        supposing = bool(phrase.has("{supposition}|{reporting}")) or (supposing and not phrase.has("^{in_fact}"))
        if supposing:
            continue
        clause = piece.marked("asking") if any(asks) else piece
        if after := phrase.has("{after}"):
            # In "退休以后想去云南" the retiring is still to come.
            if not sentence.phrase[piece.span[0] - sentence.span[0] + after.end() :].has("{foreseen}"):
                yield clause.part(0, after.start()).marked("done")
            if not is_question and after.end() < len(phrase):
                yield clause.part(after.end(), len(phrase))
        elif not is_question:
            yield clause
        elif statement := phrase.has("^我一?个.{2,8}岁的人|^我都?{numeral}岁了?(?=[还再才学去])") or phrase.has(
            "^我(?:(?!{wh}|[如哪谁]|是不是).){3,}?(?={question_opening})"
        ):
            yield clause.part(0, statement.end())


def _pieces(sentence: str) -> Iterator[tuple[int, int]]:
    """The bounds of what lies between pauses and conjunctions."""
    pauses = (match.span() for match in pattern(_PAUSE).finditer(sentence))
    cuts = [(start, end) for start, end in pauses if not pattern("{mere_breath}").match(sentence, start)]
    cuts += [match.span() for match in pattern("{wondering}").finditer(sentence)]
    cuts += [(match.start(), match.start()) for match in pattern("{clause_opening}").finditer(sentence)]
    position = 0
    for cut, resume in [*sorted(cuts), (len(sentence), len(sentence))]:
        piece = sentence[position:cut]
        if piece.strip():
            yield cut - len(piece.lstrip()), position + len(piece.rstrip())
        position = max(position, resume)
