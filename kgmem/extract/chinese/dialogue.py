"""What a message means in the light of earlier turns: short answers, corrections, pronouns and role-play."""

import re
from collections.abc import Callable
from dataclasses import replace

from kgmem.catalogue import Catalogue
from kgmem.extract.chinese.clauses import asserted_clauses, plain_text
from kgmem.extract.chinese.discourse import Discourse
from kgmem.extract.chinese.endings import mention
from kgmem.extract.chinese.objects import kind
from kgmem.extract.chinese.patterns import pattern
from kgmem.extract.chinese.people import Person, read_person
from kgmem.extract.chinese.phrase import Phrase
from kgmem.extract.chinese.reader import Reader
from kgmem.extract.protocol import Turn
from kgmem.lang.chinese import LANGUAGE as CHINESE
from kgmem.model import USER, Episode, Statement
from kgmem.resources import lexicon

# How many turns back a pronoun or a correction may reach.
_REACH = 4
_LONGEST_QUESTION = 200
_REPLACEABLE = ("favorite", "uses", "takes_medication", "works_at", "lives_in", "occupation", "studies_at", "owns")
_PRONOUN = "(?<![其吉])[他她它](?![们汀定])"
_ANSWER = (
    r"^(?:(?:{hesitation}|我?姓.)[，,。 …]+(?=.))?(?P<answer>[^，,。！!？?；;\n～~…]{1,20})"
    r"(?:[，,。！!；;\n～~…]|$)"
)
_LAST_QUESTION = r"(?:^|(?<=[。！!？?\n]))([^。！!？?\n]+)(?:[？?]|(?<=[吗呢])[。~～]?)[^？?]{0,30}$"


def is_role_play(turn: Turn) -> bool:
    """Whether the speaker began a game that the assistant took up, and has not stepped out of it."""
    answered = False
    for episode in (turn.episode, *reversed(turn.earlier)):
        if not episode.from_person:
            answered = True
        elif episode is not turn.episode and _phrase(episode.text).has("{role_play}"):
            return answered
        elif _phrase(episode.text).has("{fiction_over}"):
            return False
    return False


def reader_for(turn: Turn) -> Reader:
    """A reader that knows whom the earlier turns spoke of, and whom the last question was about."""
    question = _question(turn)
    has_pronoun = question.has(_PRONOUN) or _phrase(turn.episode.text).has(_PRONOUN)
    known = _people_spoken_of(turn) if has_pronoun or _repeats_a_name(turn) else []
    subject = None
    if about := question.has(f"(?<![给帮和跟为对])(?:[你您](?=[们家的]*{{role}})|(?:^|(?<=[，,那])){_PRONOUN})"):
        asked = _phrase(re.sub("[你您]", "我", question[about.start() :].said))
        if found := read_person(asked, turn.episode.name or USER, known):
            subject = replace(found[0], context=(*found[0].context, turn.earlier[-1].id))
            known.append(subject)
    return Reader(turn, known, Discourse(subject=subject))


def short_answer(turn: Turn) -> list[Statement]:
    """What "护士" or "是的" says, given the question before it."""
    question, reply = _question(turn), _phrase(turn.episode.text)
    match = reply.has(_ANSWER)
    if not question or not match:
        return []
    answer, asked = reply.group(match, "answer"), turn.earlier[-1].id
    readings = (reader_for(turn).read(clause) for clause in _spelled_out(question, answer))
    statements = _settlement(question, answer, turn) or next(filter(None, readings), [])
    return [
        replace(s, span=match.span("answer"), context=tuple(dict.fromkeys((*s.context, asked)))) for s in statements
    ]


def correction(turn: Turn) -> list[Statement]:
    """What "说错了，是29" or "不是虾，是蟹" does to the speaker's last statement."""
    text = _phrase(turn.episode.text)
    match = text.has("{amendment}")
    if not match:
        return []
    right = text.group(match, "right").said
    wrong = (text.group(match, "wrong") or text.group(match, "rejected")).said.removesuffix("岁")
    for episode in reversed(_own_turns(turn)):
        for old in reversed(_read_alone(turn, episode)):
            if old.stance != "holds" or wrong not in old.object:
                continue
            # The earlier message is read again with the new word, which must fit where the old one stood.
            for new in Reader(turn).read(episode.text.replace(wrong or old.object, right)):
                if new.predicate == old.predicate and right in new.object and new.object != old.object:
                    pair = (replace(old, stance="ended", start=None, end=None, ongoing=False), new)
                    return [replace(s, corrects=True, span=match.span(), context=(episode.id,)) for s in pair]
    return []


def replacement(turn: Turn, held: Callable[[], list[Statement]]) -> list[Statement]:
    """What "钉钉换成飞书了" does to the statement that spoke of 钉钉."""
    if not _phrase(turn.episode.text).has("{becomes}"):
        return []
    for clause in asserted_clauses(turn.episode.text, turn):
        phrase = clause.phrase
        if not (match := phrase.has("{perfect}") and phrase.fits("{swap}")):
            continue
        was, now = phrase.group(match, "was"), phrase.group(match, "now")
        for old in held():
            span = mention(old, was)
            if old.predicate not in _REPLACEABLE or not span or span[1] - span[0] < len(was):
                continue
            if found := kind("successor").read(now):
                over = replace(old, stance="ended", start=None, end=None, ongoing=False, span=clause.span)
                return [over, replace(over, stance="holds", object=found[0].phrase.said, referent=None)]
    return []


def stated(turn: Turn) -> list[Statement]:
    """What the speaker's earlier turns assert, each citing its message."""
    own = [episode for episode in turn.earlier if episode.speaker == turn.episode.speaker]
    read = (replace(s, context=(episode.id,)) for episode in own for s in _read_alone(turn, episode))
    return [statement for statement in read if statement.stance == "holds"]


def with_categories(turn: Turn, statements: list[Statement]) -> list[Statement]:
    """In "现在最喜欢草东了" the category is the one last spoken of. With none, it is only a liking."""

    def lacks_category(statement: Statement) -> bool:
        return statement.predicate == "favorite" and statement.stance == "holds" and not statement.qualifier

    if not any(map(lacks_category, statements)):
        return statements
    spoken: list[tuple[Statement, tuple[str, ...]]]
    spoken = [(s, (episode.id,)) for episode in _own_turns(turn) for s in _read_alone(turn, episode)]
    spoken += [(statement, ()) for statement in statements]
    favourites = [(s.qualifier, context) for s, context in spoken if s.predicate == "favorite" and s.qualifier]
    if not favourites:
        return [statement for statement in statements if not lacks_category(statement)]
    category, context = favourites[-1]
    return [replace(s, qualifier=category, context=context) if lacks_category(s) else s for s in statements]


def _read_alone(turn: Turn, episode: Episode) -> list[Statement]:
    return Reader(replace(turn, episode=episode)).read(episode.text)


def _repeats_a_name(turn: Turn) -> bool:
    """Whether the message may hold a name that an earlier one gave. It spares reading them all again."""
    text = plain_text(turn.episode.text)
    earlier = plain_text("\n".join(episode.text for episode in _own_turns(turn)))
    names = pattern("(?:(?<!我)叫|{role}(?={surname}|{nickname}|{pet_name}))(?=(?P<start>{plain}{2}))").finditer(
        earlier
    )
    return any(name["start"] in text for name in names)


def _people_spoken_of(turn: Turn) -> list[Person]:
    known: list[Person] = []
    for episode in _own_turns(turn):
        reader = Reader(replace(turn, episode=episode), known)
        reader.read(episode.text)
        known = [person if person.context else replace(person, context=(episode.id,)) for person in reader.known]
    return known


def _settlement(question: Phrase, answer: Phrase, turn: Turn) -> list[Statement]:
    """The answer to a question of `Memory.conflicts`, which is worded as the catalogue words a fact."""
    match = question.has("[你您](?P<claim>[^，,]+)[，,](?:还是(?P<other>.+)|现在还是这样吗?)$")
    claim = question.group(match, "claim").said if match else ""
    worded = [predicate for predicate in Catalogue() if claim.startswith(CHINESE.wording.verbs[predicate.name])]
    # A favourite cannot be filed without its category, which the question does not give.
    if not match or not worded or worded[0].name == "favorite":
        return []
    value = claim.removeprefix(CHINESE.wording.verbs[worded[0].name])
    held = Statement(subject=turn.episode.name or USER, predicate=worded[0].name, object=value)
    if not match["other"]:
        if answer.fits("{no_longer}|不是?"):
            return [replace(held, stance="ended")]
        return [held] if answer.fits("{yes}|还是.{0,3}") else []
    chosen = [option for option in (value, question.group(match, "other").said) if option in answer.said]
    return [replace(held, object=chosen[0])] if len(chosen) == 1 and not answer.has("[不没]|可能|也许") else []


def _spelled_out(question: Phrase, answer: Phrase) -> list[str]:
    """The full clauses that the answer may be short for."""
    if answer.fits("{yes}|{no_longer}"):
        asked = question.has("{yes_or_no}")
        # "是不是" and "有没有" become "是" and "有".
        claim = re.sub(r"(.)[不没]\1", r"\1", question.group(asked, "claim").said) if asked else ""
        return [f"我{claim}" if answer.fits("{yes}") else f"我不再{re.sub('^(?:现在|目前|还|仍然)+', '', claim)}"]
    value = answer.without("^{answer_opening}{1,4}|{answer_closing}{1,4}$")
    if not value or answer.has("^[不没]|{question}|^{evasion}"):
        return []
    for row in lexicon("chinese/answers")["questions"]:
        if match := question.has(row["asks"]):
            return [means.format(value.said, **match.groupdict()) for means in row["means"]]
    return []


def _question(turn: Turn) -> Phrase:
    """The question with which someone else ended the turn before."""
    if not turn.earlier or turn.earlier[-1].speaker == turn.episode.speaker:
        return Phrase()
    match = pattern(_LAST_QUESTION).search(turn.earlier[-1].text[-_LONGEST_QUESTION:])
    return _phrase(match[1]) if match else Phrase()


def _own_turns(turn: Turn) -> list[Episode]:
    return [episode for episode in turn.earlier[-_REACH:] if episode.speaker == turn.episode.speaker]


def _phrase(text: str) -> Phrase:
    return Phrase(text, plain_text(text))
