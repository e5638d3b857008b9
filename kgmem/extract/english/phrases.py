"""Where noun phrases and verb phrases end.

Tags and function words decide this, since in chat the parser attaches prepositions too erratically.
"""

from dataclasses import dataclass, replace

from kgmem.extract.english.vocabulary import entry_ending, word_class
from kgmem.extract.english.words import Word, Words, dictionary, lower_at, written

_LONGEST_PHRASE = 7
_LONGEST_ACTION = 14
_SEPARATORS = (",", "and", "or", "&", "plus", "nor")


@dataclass(frozen=True, slots=True)
class Phrase:
    determiner: str
    core: Words
    """From after the determiner to the head."""
    tail: Words = ()
    """What follows the head: "about Rome" in "books about Rome"."""

    @property
    def head(self) -> Word:
        return self.core[-1]

    @property
    def words(self) -> Words:
        return [*self.core, *self.tail]

    @property
    def text(self) -> str:
        return written(self.words)

    @property
    def is_pronoun(self) -> bool:
        """True too of "that film" and "her books", which stand for what was just named."""
        is_aspect = self.determiner in word_class("pointer") and self.head.kind_of("medium")
        return is_aspect or (len(self.core) == 1 and self.head.among("anaphor"))

    def entry(self, word_class: str) -> str | None:
        """The entry of the class that the phrase is an instance of."""
        return entry_ending([word.lower for word in self.core], word_class)


def noun_phrase(words: Words, start: int) -> tuple[Phrase, int] | None:
    """The phrase that starts there, up to its head, and the position after it."""
    first = _after_determiners(words, start)
    if first >= len(words) or not (_opens_phrase(words[first]) or _compound(words, first)):
        is_anaphor = start < len(words) and words[start].among("anaphor")
        return (Phrase("", words[start : start + 1]), start + 1) if is_anaphor else None
    end = first + (_compound(words, first) or 1)
    while end < len(words) and end - first < _LONGEST_PHRASE and (step := _continues(words, end)):
        end += max(step, _compound(words, end))
    return Phrase(written(words[start:first]).lower(), words[first:end]), end


def full_phrase(words: Words, start: int) -> tuple[Phrase, int] | None:
    """A noun phrase with what narrows it down ("films about Mars"), or an activity ("going to the gym")."""
    if _opens_activity(words, start):
        end = action_end(words, start + (words[start].lower == "to"), stop_at=_SEPARATORS)
        return Phrase("", words[start : start + 1], words[start + 1 : end]), end
    if (found := noun_phrase(words, start)) is None:
        return None
    phrase, head_end = found
    end = head_end
    while end < len(words) and not words[end].after_time and not phrase.is_pronoun:
        link, is_medium = words[end], end == head_end and phrase.head.kind_of("medium")
        if is_medium and (link.lower in ("that", "which", "who") or link.tag in ("VBG", "VBN")):
            end = action_end(words, end + 1)
        elif _narrows(link, phrase.head, is_medium) and (more := noun_phrase(words, end + 1)):
            if more[0].is_pronoun:
                break
            end = more[1]
            if is_medium and lower_at(words, end) == "and" and (more := noun_phrase(words, end + 1)):
                end = more[1]
        else:
            break
    return Phrase(phrase.determiner, phrase.core, words[head_end:end]), end


def _narrows(link: Word, head: Word, is_medium: bool) -> bool:
    return link.among("medium_link" if is_medium else "noun_link") or (link.lower == "to" and head.kind_of("outing"))


def listed(words: Words, start: int, *, full: bool) -> list[tuple[Phrase, int]]:
    """The phrases of "tea, coffee and juice", each with the position after it."""
    read = full_phrase if full else noun_phrase
    items: list[tuple[Phrase, int]] = []
    certain, position, closed = 1, start, False
    while found := read(words, position):
        if items and items[0][0].head.lower == "to" and _is_verb(words, position):
            end = action_end(words, position, stop_at=_SEPARATORS)  # "To swim, read books and cook".
            found = Phrase("", items[0][0].core, words[position:end]), end
        elif items and found[0].core[0].tag == "VB" and not found[0].core[0].kind_of("activity_verb"):
            break
        if items and _ends_in_object(items[-1][0]) and not _opens_activity(found[0].words, 0):
            return items  # In "fishing in rivers and lakes" the lakes are no item.
        if items and not found[0].determiner and items[0][0].determiner == "the":
            found = replace(found[0], determiner="the"), found[1]  # "The colour and texture".
        items.append(found)
        position = found[1]
        if items[1:] and position < len(words) and words[position].is_finite:
            break  # That was the subject of another clause.
        closed = closed or (bool(items[1:]) and any(word.lower == "and" for word in found[0].tail))
        certain = len(items) if closed else certain
        if lower_at(words, position) == "," and closed:
            break
        while lower_at(words, position) in _SEPARATORS:
            closed = closed or words[position].lower != ","
            position += 1
        if position == found[1]:
            break
        # "Allergic to eggs and to penicillin" repeats its preposition.
        position += lower_at(words, position) == lower_at(words, start - 1)
    # After a lone comma comes a remark more often than an item: "I love jazz, best music there is".
    is_bare_list = len(items) > 2 and all(len(phrase.core) < 3 for phrase, _ in items)
    return _with_shared_head(items if is_bare_list and not closed else items[:certain])


def _with_shared_head(items: list[tuple[Phrase, int]]) -> list[tuple[Phrase, int]]:
    """Makes "Thai food" of the first item in "Thai and Korean food"."""
    last = items[-1][0] if items else None
    if last is None or len(last.core) < 2 or not last.head.kind_of("shared_head"):
        return items

    def modifies(phrase: Phrase) -> bool:
        is_genre = phrase.head.among("genre") or phrase.head.among("nationality")
        return len(phrase.words) == 1 and (is_genre or (phrase.head.capitalised and last.core[0].capitalised))

    return [
        (replace(phrase, core=[phrase.head, last.head]) if modifies(phrase) else phrase, end) for phrase, end in items
    ]


def _ends_in_object(phrase: Phrase) -> bool:
    """Whoever likes reading about a subject likes the subject, so that list may go on."""
    is_activity = phrase.head.tag in ("VBG", "TO") and all(word.lower != "about" for word in phrase.tail)
    is_plural_or_own = bool(phrase.tail) and (phrase.tail[-1].tag == "NNS" or phrase.tail[-1].kind_of("bare_role"))
    return is_activity and is_plural_or_own


def action_end(words: Words, verb: int, stop_at: tuple[str, ...] = ()) -> int:
    """The position after the verb phrase that starts at `verb`."""
    end = verb + 1
    while end < len(words) and end - verb < _LONGEST_ACTION:
        word = words[end]
        is_purpose = word.tag == "TO" and end > verb + 2 and word.lower == "to" and _is_verb(words, end + 1)
        is_purpose = is_purpose and not _needs_infinitive(words[verb], words[end - 1])
        is_relative = word.lower == "that" and word.tag != "DT" and any(w.is_finite for w in words[end + 1 : end + 4])
        is_relative = is_relative or (
            word.is_finite and word.among("auxiliary") and words[end - 1].lower != "that" and end > verb + 1
        )
        is_break = word.is_punctuation and word.lower not in ("'", "&", "%")
        is_break = is_break or (word.after_time and words[end - 1].among("dangling") and end > verb + 1)
        is_break = is_break or (word.after_time and word.lower == "instead")
        is_link = (word.lower in stop_at or word.among("clause_link")) and not _joins_alike(words, end)
        is_link = is_link and not (word.lower == "how" and end == verb + 1 and lower_at(words, end + 1) == "to")
        if is_link or is_break or is_purpose or is_relative or words[verb].is_subject_of(word):
            break
        end += 1
    if end - verb == _LONGEST_ACTION and end < len(words) and not words[end].is_punctuation:
        # Better to lose a whole complement than to stop inside one.
        end = max((at for at in range(verb + 2, end + 1) if words[at].among("preposition")), default=end)
    end = min(end, len(words))
    while end > verb + 1 and words[end - 1].among("dangling"):
        end -= 1
    return end


def _needs_infinitive(verb: Word, last: Word) -> bool:
    """In "take my family to see the lakes" and "teach my son to swim" the infinitive is the point."""
    return verb.kind_of("steers_someone") and (last.kind_of("animate") or last.among("household") or last.capitalised)


def _joins_alike(words: Words, position: int, tags: tuple[str, ...] = ("NN", "JJ")) -> bool:
    """Whether "and" or "or" stands between two nouns or two adjectives."""
    if words[position].lower not in ("and", "or") or position + 1 == len(words):
        return False
    before, after = words[position - 1], words[position + 1]
    return before.tag[:2] == after.tag[:2] and before.tag[:2] in tags and not after.lower.endswith("ing")


def _is_verb(words: Words, position: int) -> bool:
    return position < len(words) and words[position].lower in dictionary("verb")


def _opens_activity(words: Words, start: int) -> bool:
    if lower_at(words, start) == "to":
        return _is_verb(words, start + 1)
    if start >= len(words) or words[start].capitalised:
        return False
    word = words[start]
    is_verb = word.tag == "VBG" or (lower_at(words, start - 1) == "time" and _is_verb_form(word))
    return word.lower.endswith("ing") and is_verb and not word.among("function")


def _after_determiners(words: Words, position: int) -> int:
    determiners = word_class("determiner")
    while position < len(words) and not words[position].quoted:
        measure = position + (words[position].tag == "CD")
        if lower_at(words, measure + 1) == "of" and words[measure].kind_of("measure"):
            position = measure + 2  # "Two cups of tea".
            continue
        for length in (4, 3, 2, 1):
            if " ".join(word.lower for word in words[position : position + length]) in determiners:
                break
        else:
            break
        if words[position].text == "The" and words[position].capitalised:
            break
        position = min(position + length, len(words))
    return position


def _compound(words: Words, position: int) -> int:
    """The length of the listed noun of several words that starts here, whatever their tags: "only child"."""
    for length in (3, 2):
        said = [word.lower for word in words[position : position + length]]
        if len(said) == length and " ".join(said) in word_class("compound"):
            return length
    return 0


def _opens_phrase(word: Word) -> bool:
    return word.capitalised or not (word.is_punctuation or word.among("function"))


def _continues(words: Words, position: int) -> int:
    """How many words from `position` on belong to the phrase before it."""
    word, previous = words[position], words[position - 1]
    if word.after_time or previous.quoted or (word.quoted and not previous.kind_of("medium")):
        return 0
    if _joins_alike(words, position, ("JJ",)) and position + 2 < len(words) and words[position + 2].tag[:2] == "NN":
        return 2
    if word.capitalised:
        return 1
    if word.lower in ("'s", "'"):
        return 2 if position + 1 < len(words) and _opens_phrase(words[position + 1]) else 0
    if previous.capitalised:
        for length in (2, 1):
            link = " ".join(word.lower for word in words[position : position + length])
            if link in word_class("name_link") and any(w.capitalised for w in words[position + length :][:1]):
                return length + 1
    if (
        word.tag == "RP"
        and previous.tag in ("VBN", "NN", "VB")
        and words[position + 1 :]
        and words[position + 1].tag == "JJ"
    ):
        return 1  # "A beat up old van".
    if previous.capitalised and word.lower == "home":
        return 0
    if word.among("pupil") or word.among("afflicted") or word.lower == "outdoors":
        return 1
    if previous.tag.startswith("NN") and _opens_modifier(words, position):
        return 0
    if word.kind_of("medication") or _compound(words, position):
        return 1
    if not _opens_phrase(word) or word.tag in ("RB", "RBR", "UH", "IN", "MD"):
        return 0
    if word.is_finite and previous.tag.startswith(("NN", "VBG")) and _is_predicate(words, position):
        return 0
    if not previous.tag.startswith("NN"):
        return 1
    is_last = position + 1 == len(words) or not _takes_object(words[position + 1])
    if word.tag.startswith("VB") and not word.unknown and not any(form in dictionary("verb") for form in word.forms):
        return 1
    if word.tag.startswith("VB"):
        # A verb with nothing after it is a noun that the tagger missed: "cheese fries", "trail running".
        return int(is_last and word.tag not in ("VBD", "VBN"))
    return int(not word.tag.startswith("JJ") or not is_last or previous.kind_of("colour_word"))


def _opens_modifier(words: Words, position: int) -> bool:
    """Whether the noun before is complete, though taggers run it on: "a flat downtown", "a bike gathering dust"."""
    word = words[position]
    is_counted = any(earlier.lower in ("a", "an") for earlier in words[max(0, position - 3) : position])
    has_object = position + 1 < len(words) and _opens_phrase(words[position + 1])
    is_participle = word.lower.endswith("ing") and _is_verb_form(word) and not word.kind_of("pastime")
    is_complete = words[position - 1].kind_of("possession") or words[position - 1].kind_of("workplace")
    is_verdict = (word.among("pleasing") or word.among("displeasing")) and not has_object
    return word.among("after_noun") or is_verdict or (is_counted and is_complete and is_participle and has_object)


def _is_verb_form(word: Word) -> bool:
    return any(form in dictionary("verb") for form in word.forms - {word.lower})


def _is_predicate(words: Words, position: int) -> bool:
    """Whether the verb here belongs to the noun before it: "my asthma flares up", and not "cheese fries"."""
    verb, noun = words[position], words[position - 1]
    goes_on = position + 1 < len(words) and words[position + 1].tag in ("RP", "RB", "JJ", "PRP")
    return verb.index > noun.index + 1 or (noun.is_subject_of(verb) and goes_on)


def _takes_object(following: Word) -> bool:
    return _opens_phrase(following) or following.among("determiner") or following.tag == "PRP"
