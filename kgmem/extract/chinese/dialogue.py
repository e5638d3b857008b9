"""What a message means in the light of earlier turns: short answers, corrections, pronouns and role-play."""

from dataclasses import replace

from kgmem.extract.chinese.clauses import plain_text
from kgmem.extract.chinese.patterns import pattern
from kgmem.extract.chinese.people import Person
from kgmem.extract.chinese.phrase import Phrase
from kgmem.extract.chinese.reader import Reader
from kgmem.extract.protocol import Turn
from kgmem.model import Episode, Statement
from kgmem.resources import lexicon

_LONGEST_ANSWER = 20
# How many turns back a pronoun or a correction may reach.
_REACH = 4
_FIRST_CLAUSE = r"^(?:[嗯呃额哦啊哈]+[，,。 …]+)?(?P<clause>[^，,。！!？?；;\n～~…]+)"
_LAST_QUESTION = r"([^。！!？?\n]+)(?:[？?]|(?<=[吗呢])[。~～]?)[^？?]{0,30}$"
_CORRECTED = (
    "(?:不是(?P<wrong>[^，,。 ]{1,12}?)[，, ]*(?:而|应该)?是|(?:错了|不对|口误|手滑)[，,。！! ]*(?:我说的是|我是说|应该是|其实是|是))"
    "(?P<right>[^，,。！! ]{1,12}?)(?:{particle}|才对|岁)*(?:[，, ]*不是(?P<rejected>[^，,。！! ]{1,12}?){particle}*)?(?:[，,。！! ]|$)"
)


def is_playing_a_role(turn: Turn) -> bool:
    """Whether the speaker began a game that the assistant took up, and has not stepped out of it."""
    answered = False
    for episode in (turn.episode, *reversed(turn.earlier)):
        phrase = _phrase(episode.text)
        if not episode.from_person:
            answered = True
        elif episode is not turn.episode and phrase.has("{role_play}"):
            return answered
        elif phrase.has("{fiction_over}"):
            return False
    return False


def people_spoken_of(turn: Turn) -> list[Person]:
    """Whom a "她" in the turn may stand for."""
    if not _phrase(turn.episode.text + _question(turn)).has("(?<![其吉])[他她它](?!们)"):
        return []
    known: list[Person] = []
    for episode in _own_turns(turn):
        reader = Reader(replace(turn, episode=episode), known=list(known))
        reader.read(episode.text)
        known = [
            person if person.context else replace(person, context=(episode.id,)) for person in reader.known
        ]
    return known


def short_answer(turn: Turn, known: list[Person]) -> list[Statement]:
    """What "护士" or "是的" says, given the question before it."""
    question, reply = _phrase(_question(turn)), _phrase(turn.episode.text)
    opening = reply.has(_FIRST_CLAUSE)
    if not question or not opening or len(opening["clause"]) > _LONGEST_ANSWER:
        return []
    for sentence in _spelled_out(question, reply.group(opening, "clause")):
        if statements := Reader(turn, known=list(known)).read(sentence):
            asked = turn.earlier[-1].id
            return [replace(s, span=opening.span("clause"), context=(*s.context, asked)) for s in statements]
    return []


def correction(turn: Turn) -> list[Statement]:
    """What "说错了，是29" or "不是虾，是蟹" does to the speaker's last statement."""
    text = _phrase(turn.episode.text)
    match = text.has(_CORRECTED)
    if not match:
        return []
    right, wrong = text.group(match, "right").said, match["wrong"] or match["rejected"]
    for episode in reversed(_own_turns(turn)):
        for old in reversed(Reader(replace(turn, episode=episode)).read(episode.text)):
            named = _phrase(old.object).plain
            if old.stance != "holds" or (wrong and wrong.removesuffix("岁") not in named):
                continue
            # The earlier message is read again with the new word, which must fit where the old one stood.
            mended = episode.text.replace(wrong if wrong and wrong in episode.text else old.object, right)
            for new in Reader(turn).read(mended):
                if new.predicate == old.predicate and right in new.object and new.object != old.object:
                    pair = (replace(old, stance="ended", start=None, end=None, ongoing=False), new)
                    return [replace(s, corrects=True, span=match.span(), context=(episode.id,)) for s in pair]
    return []


def _spelled_out(question: Phrase, answer: Phrase) -> list[str]:
    """The full sentences that the answer may be short for."""
    about = question.has("[你您](?:们?家|的)?{role}|(?<![其吉])[他她它]|[你您]")
    subject = question.group(about).said.replace("你", "我").replace("您", "我") if about else "我"
    if answer.fits("{yes}"):
        asked = question[about.end() :].fits("(?:是不是)?(.+?)(?:[，,]?[对是])?[吗么吧]?") if about else None
        return [subject + asked[1].replace("是不是", "是")] if asked else []
    value = answer.without("^{answer_opening}+|{answer_closing}+$")
    if not value or answer.has("^{no}|^[不没]|{question}|^{evasion}"):
        return []
    for row in lexicon("chinese/answers")["questions"]:
        if match := question.has(row["asks"]):
            return [subject + means.format(value.said, **match.groupdict()) for means in row["means"]]
    return []


def _question(turn: Turn) -> str:
    if not turn.earlier or turn.earlier[-1].speaker == turn.episode.speaker:
        return ""
    match = pattern(_LAST_QUESTION).search(turn.earlier[-1].text[-200:])
    return match[1] if match else ""


def _own_turns(turn: Turn) -> list[Episode]:
    return [episode for episode in turn.earlier[-_REACH:] if episode.speaker == turn.episode.speaker]


def _phrase(text: str) -> Phrase:
    return Phrase(text, plain_text(text))
