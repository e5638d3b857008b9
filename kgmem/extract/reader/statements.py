"""Makes statements of what the tagger found: it names their people, and gives them their dates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from kgmem.catalogue import Catalogue, Predicate
from kgmem.embed.compiled import on_each_core
from kgmem.extract.dating import has_due_date, with_time
from kgmem.extract.protocol import Change, Turn
from kgmem.extract.reader.tagger import Tagged, Tagger
from kgmem.extract.reader.windows import Window, windows
from kgmem.lang import DEFAULT, find_times, language_of
from kgmem.lang.keys import terms
from kgmem.lang.money import money_in
from kgmem.lang.patterns import cue
from kgmem.lang.roles import Role, roles_in
from kgmem.lang.segments import HAN, Span, overlap, sentence_spans
from kgmem.lang.words import is_english, normalise
from kgmem.model import TEAM, USER, Statement
from kgmem.resolve.slots import HELD_BY_ONE
from kgmem.time.mention import TimeMention

_SPACED_LETTER = rf"[^\W_{HAN}\u3040-\u30ff\u0e00-\u0e7f]"
_WORD_START, _WORD_END = re.compile(rf"{_SPACED_LETTER}+$"), re.compile(rf"{_SPACED_LETTER}*")
_EDGES = " \t\n\"'“”‘’«»「」*,;:!?，。；：、！？"
_QUOTED = re.compile(r"""(?<!\w)["'“‘«]\S.*?["'”’»](?!\w)|[「《].*?[」》]""")
_CLAUSE_BREAK = re.compile(r"[,;]\s|[，；、]|\s(?:[-–—]|and|but|so)\s")
_SHORT_NAME = re.compile(rf"(?:[A-ZÀ-Þ][\w-]*+ ?){{1,3}}|(?![的们們])[{HAN}]{{2,3}}")
_ROLE_REACH = 40
_MAY_CHANGE = 0.3
_TIES = ("family", "social")


class Candidate(NamedTuple):
    statement: Statement
    """Its confidence is the probability that the message says it."""
    hedged: bool
    """Whether the speaker is unsure of it."""
    possible: tuple[str, ...] = ()
    """The predicates that it may as well have."""


class Findings(NamedTuple):
    candidates: list[Candidate]
    """All that the tagger finds in a turn, however unlikely."""
    changes: list[Change]


def read(turns: Sequence[Turn], tagger: Tagger, catalogue: Catalogue) -> list[Findings]:
    work = [(number, window) for number, turn in enumerate(turns) for window in windows(turn)]
    tagged = on_each_core(lambda item: tagger.tag(item[1].earlier, item[1].text), work)
    findings = [Findings([], []) for _ in turns]
    for (number, window), tags in zip(work, tagged, strict=True):
        for found in tags.facts:
            if statement := _statement(found, window, turns[number], catalogue):
                findings[number].candidates.append(Candidate(statement, found.has("hedged"), found.possible))
        findings[number].changes.extend(_change_in(window, tagger.endable(tags.mean_state)))
    return findings


def _change_in(window: Window, predicates: dict[str, float]) -> Iterator[Change]:
    # A stretch that was read after the speaker's earlier turns is read alone too, and once is enough.
    is_likely = sum(predicates.values()) > _MAY_CHANGE and (window.is_answer or not window.sources)
    if is_likely and language_of(window.text) is DEFAULT and is_english(window.text) is not False:
        yield Change((window.start, window.start + len(window.text)), predicates)


def _statement(found: Tagged, window: Window, turn: Turn, catalogue: Catalogue) -> Statement | None:
    """None if it is about nobody who can be named, or was read from the earlier text alone."""
    whole, speaker = window.whole, turn.episode.name or USER
    place = found.object and _whole_words(found.object, window)
    value = whole[slice(*place)] if place else ""
    if catalogue[found.predicate].named and (lead := cue("before_name").match(value)):
        # The tokenizer makes one token of 在北京.
        value = value[lead.end() :]
    inside = place and window.in_message(place)
    # Words of an earlier turn make a fact only if the message ends it, or answers that turn's question.
    is_borrowed = place is not None and inside is None
    may_borrow = window.sources and (found.has("ended") or window.is_answer)
    if (is_borrowed and not may_borrow) or (place and _is_empty(value)):
        return None
    context = list(window.source_of(place)) if place else []
    if isinstance(found.subject, str):
        subject: str | None = speaker if found.subject == "me" else TEAM
    else:
        subject = _subject(whole[slice(*_whole_words(found.subject, window))], speaker)
        context += window.source_of(found.subject)
    if subject is None:
        return None
    statement = Statement(
        subject=subject,
        predicate=found.predicate,
        object=value,
        stance="ended" if found.has("ended") else "holds",
        corrects=found.has("corrects"),
        coexists=found.has("also"),
        minor=found.has("minor"),
        confidence=round(found.confidence, 2),
        span=_sentence_around(inside, window),
        context=tuple(dict.fromkeys(context)),
    )
    if found.name:
        statement = _with_name(statement, whole[slice(*_whole_words(found.name, window))].lower())
    elif found.predicate == "age" and (
        years := re.fullmatch(r"\D*(\d+)\s*(?:y.*|años|ans|anos|jahre.*|岁|歳)?", value)
    ):
        statement = replace(statement, object=years[1])
    elif found.predicate == "spent" and (paid := money_in(turn.episode.text[slice(*statement.span)])):
        statement = replace(statement, amount=paid.amount, unit=paid.currency)
    elif found.predicate == "favorite":
        statement = _with_kind(statement, turn.episode.text[slice(*statement.span)])
    elif catalogue[found.predicate].category in _TIES:
        statement = _with_role(statement, whole, place or (len(window.earlier), len(whole)))
    predicate = catalogue[statement.predicate]
    mention = _time_of(inside, statement, turn, predicate) if inside else None
    return with_time(statement, mention, predicate, foretold=mention is not None and mention.start > turn.now)


def _whole_words(span: Span, window: Window) -> Span:
    """The span without punctuation at its edges, and widened where it cuts a word."""
    text, joint = window.whole, len(window.earlier)
    first, last = (0, joint) if span[0] < joint else (joint, len(text))
    said = text[span[0] : min(span[1], last)]
    start = span[0] + len(said) - len(said.lstrip(_EDGES))
    end = max(start, span[0] + len(said.rstrip(f"{_EDGES}.")))
    if _WORD_START.match(text[start : start + 1]) and (head := _WORD_START.search(text, max(first, start - 30), start)):
        start = head.start()
    if _WORD_START.match(text[end - 1 : end]) and (rest := _WORD_END.match(text, end, last)):
        end = rest.end()
    # A quotation mark stays if its partner is inside: watched "Up".
    for opens, closes in (quoted.span() for quoted in _QUOTED.finditer(text, first, last)):
        if start < opens < end < closes <= end + 2:
            end = closes
        elif start - 1 == opens and closes <= end:
            start = opens
    return start, end


def _is_empty(words: str) -> bool:
    """Whether they are a pronoun, or stop words without the capitals of "IT" or "The Who"."""
    return not (terms(words) or words.lower() != words) or bool(
        cue("pronoun").fullmatch(normalise(words)) and not words.isupper()
    )


def _sentence_around(span: Span | None, window: Window) -> Span:
    """In the message. With no span, the whole window."""
    sentences = [(start + window.start, end + window.start) for start, end in sentence_spans(window.text)]
    touched = [each for each in sentences if span and overlap(each, span)] or sentences
    return touched[0][0], touched[-1][1]


def _subject(said: str, speaker: str) -> str | None:
    """Gives "user's mother" for "my mum", and "Wren" for "my sister Wren"."""
    if cue("the_user").fullmatch(normalise(said)):
        return speaker
    if _is_empty(said):
        return None
    owned = cue("the_users").match(normalise(said))
    said = said[owned.end() :] if owned else said
    # Without "my", Mari is a name and no French husband.
    for role in roles_in(said)[:1] if owned or not said[0].isupper() else ():
        rest = said[role.span[1] :].strip(_EDGES)
        if not rest:
            return f"{speaker}'s {role.name}"
        if _SHORT_NAME.fullmatch(rest):
            return rest
    return f"{speaker}'s {said}" if owned else said


def _with_role(statement: Statement, text: str, place: Span) -> Statement:
    """A tie, with the nearest role of its predicate as its qualifier. Without a name, it stands for that role."""
    start = max(0, place[0] - _ROLE_REACH)
    near = [role for role in roles_in(text[start : place[1] + _ROLE_REACH]) if role.predicate == statement.predicate]

    def distance(role: Role) -> int:
        return max(0, place[0] - start - role.span[1], 2 * (role.span[0] + start - place[1]))

    role = min(near, key=distance, default=None)
    if role is None:
        return statement
    statement = replace(statement, qualifier=role.name)
    if not statement.object or place[0] <= start + role.span[0] < place[1]:
        unnamed = replace(statement, referent=f"{statement.subject}'s {role.name}")
        # The word "cat" would name every cat.
        return replace(unnamed, object="") if statement.stance == "ended" and role.predicate == "has_pet" else unnamed
    if statement.predicate == "has_pet" and statement.object.isascii():
        return replace(statement, object=f"{role.name} {statement.object}", referent=statement.object)
    return statement


def _with_name(statement: Statement, name: str) -> Statement:
    """A property. One such as "boss" is stored as the tie that it is, so that it meets the rules' reading."""
    for role in roles_in(name):
        if role.span == (0, len(name)) and (role.predicate, role.name) in HELD_BY_ONE:
            return replace(statement, predicate=role.predicate, qualifier=role.name)
    return replace(statement, qualifier=name)


def _with_kind(statement: Statement, sentence: str) -> Statement:
    """A favourite replaces only one of its own kind. One of no known kind replaces none."""
    kind = cue("favourite").search(normalise(sentence))
    named = next(filter(None, kind.groups()), None) if kind else None
    return replace(statement, qualifier=named, coexists=statement.coexists or named is None)


def _time_of(place: Span, statement: Statement, turn: Turn, predicate: Predicate) -> TimeMention | None:
    """The time expression nearest to the object, within its clause."""
    start, end = statement.span
    sentence = turn.episode.text[start:end]
    past, future = (find_times(sentence, turn.now, week_start=turn.week_start, tense=t) for t in ("past", "future"))
    if has_due_date(statement, predicate):
        mentions = future
    elif predicate.cardinality == "event" or predicate.category == "activity":
        mentions = past
    else:
        # The tense of a state is not known, so "in September" does not date it. Nor does a time of day.
        is_sure = (m for m in past if m in future or m.relation in ("since", "for"))
        mentions = [mention for mention in is_sure if mention.precision != "exact" and not mention.recurrence]

    def between(mention: TimeMention) -> str:
        return sentence[min(mention.span[1], place[1] - start) : max(mention.span[0], place[0] - start)]

    own = [mention for mention in mentions if not _CLAUSE_BREAK.search(between(mention))]
    return min(own, key=lambda mention: len(between(mention)), default=None)
