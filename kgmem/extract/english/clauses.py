"""Splits a parsed sentence into clauses, and works out whether each is asserted, and when."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from kgmem.extract.english import people
from kgmem.extract.english.force import Force, force_of, lacks_object
from kgmem.extract.english.verbs import Verb, read_verb
from kgmem.extract.english.vocabulary import cue
from kgmem.extract.english.words import Word, Words, lower_at, opens_clause, written
from kgmem.extract.protocol import Turn
from kgmem.lang.english.times import find_times
from kgmem.time.mention import Tense, TimeMention

_BREAKS = (";", ":", "-", "?", "!", ".", "...")
_SUBJECT_PRONOUNS = ("i", "we", "he", "she", "they")


@dataclass(frozen=True, slots=True)
class Time:
    """A time expression, read both ways since the tense is not yet known."""

    past: TimeMention
    future: TimeMention
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Clause:
    start: int
    """The position of the subject among the sentence's words, or of the verb if it shares one."""
    end: int
    subject: int | None
    """The position of the subject; None for an order or a fragment."""
    verb: Verb
    predicate: Words
    """The main verb and what follows it."""
    force: Force
    text: str
    """All of the clause, with the adverbs and time expressions that `predicate` leaves out."""
    times: tuple[Time, ...]

    def says(self, cue_names: str) -> bool:
        """Whether any of the cues, parted by spaces, is in the clause."""
        return any(cue(name).search(self.text) for name in cue_names.split())

    def time(self, tense: Tense) -> TimeMention | None:
        """The time that the clause is about. A date outranks a length, and a recurrence does both."""
        mentions = [getattr(time, tense) for time in self.times]
        return min(mentions, key=lambda m: (m.recurrence is None, m.relation == "for"), default=None)


class Analysis:
    """A sentence as clauses over `words`, which lack its time expressions and empty adverbs."""

    def __init__(self, text: str, parsed: Words, turn: Turn) -> None:
        self.text, self._parsed, self._now = text, parsed, turn.now
        self._times = _times(text, turn)
        self.words = self._content()
        self.clauses = list(self._clauses())

    def clause_at(self, position: int) -> Clause:
        return next(clause for clause in reversed(self.clauses) if clause.start <= position)

    def _content(self) -> list[Word]:
        # "For 30 minutes" says how much of an activity there is, not when.
        spans = [t.past.span for t in self._times if (t.past.relation, t.past.precision) != ("for", "exact")]
        words: list[Word] = []
        after_time = False
        for word in self._parsed:
            if any(start <= word.offset < end for start, end in spans):
                after_time = True
            elif after_time and word.lower == "'s":
                after_time = False  # "Today's journal".
            elif not self._is_empty_adverb(word):
                word.after_time, after_time = after_time, False
                if words and words[-1].lower in ("a", "an") and words[-1].index < word.index - 1:
                    words[-1].text = "an" if word.lower[0] in "aeiou" else "a"  # "A more upbeat tune".
                words.append(word)
        return words

    def _is_empty_adverb(self, word: Word) -> bool:
        if word.capitalised:
            return False
        following = self._parsed[word.index + 1].tag if word.index + 1 < len(self._parsed) else ""
        grades = following in ("JJ", "VBN", "RB", "JJR", "RBR") or lower_at(self._parsed, word.index + 1) == "into"
        if word.lower == "only":
            return word.index > 0 and self._parsed[word.index - 1].tag in ("VBP", "VBZ", "PRP")
        if word.lower == "so" and any(later.tag.startswith("NN") for later in self._parsed[word.index + 2 :][:1]):
            return False  # It links clauses in "so easy recipes only".
        is_degree = word.among("degree") or (word.lower.endswith("ly") and word.tag == "RB" and following == "JJ")
        return word.among("adverb") or (is_degree and grades)

    def _clauses(self) -> Iterator[Clause]:
        starts = self._starts()
        previous: Clause | None = None
        for (start, verb_start), end in zip(starts.items(), [*list(starts)[1:], len(self.words)], strict=False):
            previous = self._clause(start, verb_start, end, previous)
            yield previous
            yield from self._further_complements(previous)

    def _starts(self) -> dict[int, int]:
        """Where each clause starts, and where its verbs do."""
        starts: dict[int, int] = {}
        main = -1
        for position in range(len(self.words)):
            if position <= main:
                continue
            is_liked = position == main + 1 and lower_at(self.words, main) == "like" and main > 0
            verb_start = None if is_liked else self._verb_after_subject(position)
            if verb_start is None and (position == 0 or self._opens_without_subject(position, main)):
                verb_start = position
            if verb_start is not None:
                starts[position] = verb_start
                is_fragment = verb_start == position and not self.words[position].tag.startswith(("VB", "MD"))
                main = position if is_fragment else read_verb(self.words, verb_start)[1]
        return starts

    def _verb_after_subject(self, position: int) -> int | None:
        words, word = self.words, self.words[position]
        if word.lower in _SUBJECT_PRONOUNS and not word.quoted:
            return position + 1
        if word.lower == "who" and position:
            return position + 1
        opens = opens_clause(words, position)
        if found := people.person_at(words, position, "", lambda _: people.Person("")):
            verb = words[found[1]] if found[1] < len(words) else None
            # Taggers take "Nuno rows" for a compound noun.
            looks_finite = verb and (position == 0 or found[0].ties) and verb.tag == "NNS" and opens
            if verb and verb.lower != "'s" and (looks_finite or (verb.is_finite and (opens or found[0].ties))):
                return found[1]
        for later in range(position, min(position + 6, len(words))):
            subject = words[later]
            if subject.dependency.startswith("nsubj") and subject.left_edge == word.index:
                verb_at = next((at for at in range(later + 1, len(words)) if words[at].is_finite), None)
                if verb_at is None or words[verb_at].index > subject.head or subject.tag in ("WDT", "WP"):
                    return None
                if any(between.lower in (*_SUBJECT_PRONOUNS, "you") for between in words[position:verb_at]):
                    return None
                return verb_at if opens or subject.tag == "PRP" else None
        return None

    def _opens_without_subject(self, position: int, main: int) -> bool:
        word, before = self.words[position], self.words[position - 1]
        if before.lower in _BREAKS or (word.among("question_word") and before.lower == ","):
            return True
        if before.lower not in ("and", "but", "then", ",", "so", "or") or word.capitalised:
            return False
        is_adjective = word.lower.endswith("ed") and word.among("complement")
        if (before.lower, word.lower) == (",", "like") or (is_adjective and "be" in self.words[main].forms):
            return False
        if lower_at(self.words, main + 1) == "to" and self.words[main].kind_of("liking") and not word.among("stative"):
            return False  # One more item in "I like to swim, read and cook".
        is_conjunct = word.dependency == "conj" and main < len(self.words) and word.head == self.words[main].index
        is_tensed = word.is_finite or word.among("stative") or word.lower == "never"
        takes_object = position + 1 < len(self.words) and self.words[position + 1].tag.startswith(("NN", "DT"))
        is_tensed = is_tensed or (word.lower in ("play", "use", "take") and takes_object and self.words[main].is_finite)
        return is_tensed or (word.tag.startswith("VB") and (is_conjunct or (word.tag, before.lower) == ("VB", ",")))

    def _clause(self, start: int, verb_start: int, end: int, previous: Clause | None) -> Clause:
        words = self.words[:end]
        first = words[start]
        subject = start if verb_start > start else None
        link = lower_at(words, start - 1)
        is_order = first.tag == "VB" and link in (",", "so") and not first.among("stative")
        shares = subject is None and previous and link not in _BREAKS and not is_order
        inherited = None
        if previous and previous.predicate and shares and not first.among("question_word"):
            disagrees = first.tag == "VBZ" and lower_at(words, previous.subject or 0) in ("i", "we")
            subject = None if disagrees else previous.subject
            inherited = None if _has_own_tense(first, previous.predicate[0]) else previous.verb
            if inherited and first.tag == "VBG" and not previous.predicate[0].lower.endswith("ing"):
                inherited = Verb(progressive=True)  # "Graduated and working at Acme".
        verb, main = read_verb(words, verb_start, inherited)
        from_offset, to_offset = self._opening(start), self._opening(end)
        text = self.text[from_offset:to_offset]
        if text.rstrip().endswith("when"):
            text += f" {written(self.words[end : end + 2])}"  # "When I was small" dates this clause.
        times = tuple(time for time in self._times if from_offset <= time.past.span[0] < to_offset)
        force = force_of(self.text, self.words, range(start, end), text)
        if previous and force == "asserted" and link in ("and", "or") and self._is_in_scope(start, previous):
            force = previous.force
        predicate = [word for at, word in enumerate(words[main:]) if at != 1 or not word.among("negation")]
        if verb == Verb() and lower_at(predicate, 0) == "read" and self._tells_of_past(text):
            verb = Verb(tense="past")
        if subject == start and predicate and lacks_object(words, start, main):
            force = "none"
        if verb.mode == "plain" and predicate and self._is_scheduled(verb, predicate[0], times):
            verb = replace(verb, mode="intended")
        return Clause(
            start=start, end=end, subject=subject, verb=verb, predicate=predicate, force=force, text=text, times=times
        )

    def _tells_of_past(self, text: str) -> bool:
        """For "read", whose tense does not show."""
        is_narrated = any(word.tag == "VBD" and word.lower != "read" for word in self.words)
        return not cue("habitual").search(text) and (is_narrated or bool(cue("just_done").search(text)))

    def _is_in_scope(self, start: int, previous: Clause) -> bool:
        """Whether "if" or "she says" reaches over the "and" before this clause."""
        return previous.force != "asserted" and lower_at(self.words, start - 2) != "," and not previous.says("asks")

    def _opening(self, position: int) -> int:
        """Where that clause opens in the text, with any adverbs and times before its subject."""
        if position >= len(self.words):
            return len(self.text)
        before = position - 1
        # The comma of "last week, I moved" is inside the clause.
        if lower_at(self.words, before) == "," and (before == 0 or self.words[before - 1].among("clause_link")):
            before -= 1
        if before < 0:
            return 0
        word = self.words[before]
        is_link = word.is_punctuation or word.among("before_clause")
        return word.offset + len(word.text) if is_link else self.words[position].offset

    def _is_scheduled(self, verb: Verb, main: Word, times: tuple[Time, ...]) -> bool:
        """Whether the present tense speaks of the future: "I fly on Friday"."""
        if verb.tense != "present" or not (verb.progressive or main.kind_of("timetabled")):
            return False
        return any(
            time.future.relation in ("at", "since")
            and not time.future.recurrence
            and (time.future.start > self._now or "tonight" in time.text.lower())
            and not time.text.lower().startswith("since")
            for time in times
        )

    def _further_complements(self, clause: Clause) -> Iterator[Clause]:
        """Makes "I am vegan" of "I am 34 and vegan"."""
        predicate = clause.predicate
        if not predicate or "be" not in predicate[0].forms or clause.verb.negated:
            return
        for position, word in enumerate(predicate[:-1]):
            if word.among("preposition") and word.lower in ("of", "to", "with", "about", "into"):
                following = predicate[position + 1 :]
                if not any(later.among("complement") for later in following):
                    return
            if word.lower in ("and", ",", "but") and predicate[position + 1].lower != "and":
                rest = predicate[position + 1 :]
                if rest[0].capitalised and not rest[0].among("trait"):
                    continue  # "I am proud, Mel" gives no name.
                negated = rest[0].among("negation")
                text = written(rest) if not clause.times else clause.text
                verb = replace(clause.verb, negated=negated)
                yield replace(clause, predicate=[predicate[0], *rest[negated:]], verb=verb, text=text)


def _has_own_tense(verb: Word, conjunct: Word) -> bool:
    """A bare verb is in the present after "we sold up and", and an infinitive after "we will sell up and"."""
    if verb.tag in ("VB", "VBP"):
        return conjunct.tag != "VB" or (verb.tag == "VBP" and (verb.among("stative") or verb.among("auxiliary")))
    return verb.is_finite or verb.among("negation")


def _times(text: str, turn: Turn) -> list[Time]:
    future = find_times(text, turn.now, week_start=turn.week_start, tense="future")
    if not future:
        return []
    past = {mention.span: mention for mention in find_times(text, turn.now, week_start=turn.week_start)}
    return [
        Time(past.get(mention.span, mention), mention, text[slice(*mention.span)])
        for mention in future
        if not _is_noun(text, *mention.span)
    ]


def _is_noun(text: str, start: int, end: int) -> bool:
    """Whether the words name a thing, and date nothing: "I hate Mondays"."""
    is_plural = text[start:end].isalpha() and text[start:end].lower().endswith("days")
    return is_plural and bool(cue("before_liked_day").search(text, 0, start))
