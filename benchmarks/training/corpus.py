"""Which conversations the shipped weights learn from, and which decide when to stop. No measured set is in either."""

import random
from dataclasses import replace
from pathlib import Path

from benchmarks import lifebench, lives, realmem, rhelm
from benchmarks.conversations import DATA, Conversation, Question, data_lines, message, written_questions
from benchmarks.training import adamem
from benchmarks.training.simulator import NAMES, Style, simulate

_SIMULATED: tuple[Style, ...] = ("letters", "letters", "texting", "assistant", "assistant")
_HELD_OUT: tuple[Style, ...] = ("letters", "texting", "assistant")
_ONE_LIFE_IN = 6
_FILLER_LINES = (300, 300, 100, 0)
# Preferences and filler lines for each person. Small memories teach what a score means when little competes.
_SIZES = ((40, 200), (2, 0), (4, 0), (1, 0), (20, 0), (3, 0), (8, 30), (2, 0))
_PEOPLE = {"training_stated": 32, "training_passing": 24, "training_chinese": 16}
_FEW_MESSAGES = 10


def written_lives(data: Path) -> tuple[list[Conversation], list[Conversation]]:
    """Those for training, and those for validation."""
    every = lives.load(DATA / "lives" / "training", lives.Filler(data / "text", training=True), _FILLER_LINES)
    aside = every[1::_ONE_LIFE_IN]
    return [life for life in every if life not in aside], aside


def conversations(data: Path) -> tuple[list[Conversation], list[Conversation]]:
    """Training and validation, from the folder that `benchmarks/data/README.md` describes."""
    stories = [adamem.load(data / "adamem" / f"story_{number}") for number in (2, 3, 4, 5, 10)]
    working = [_with_ours(realmem.load(data / "realmem", persona)) for persona in realmem.TRAINING_PERSONAS]
    own, aside = written_lives(data)
    friends = lives.load(DATA / "friends", lives.Filler(data / "text", training=True), [0])
    training = [
        *stories[:3],
        adamem.between_friends(stories[:2], NAMES[:2]),
        *working[1:],
        *(_with_ours(rhelm.load(data / "rhelm", persona)) for persona in rhelm.TRAINING_PERSONAS),
        *(lifebench.load(data / "lifebench" / "data" / user) for user in lifebench.TRAINING_USERS),
        *(simulate(seed, style) for seed, style in enumerate(_SIMULATED)),
        *own,
        *(chat for chat in friends if chat not in friends[::_ONE_LIFE_IN]),
        *people_with_preferences(data),
    ]
    validation = [
        stories[4],
        adamem.between_friends(stories[3:], NAMES[2:4]),
        working[0],
        *(simulate(seed, style) for seed, style in enumerate(_HELD_OUT, 100)),
        *aside,
        *friends[::_ONE_LIFE_IN],
    ]
    impersonal = data_lines("impersonal.txt")
    return [_also_asking(talk, impersonal, 4) for talk in training], validation


def _with_ours(chat: Conversation) -> Conversation:
    return replace(chat, questions=chat.questions + written_questions(chat))


def people_with_preferences(data: Path) -> list[Conversation]:
    """Each also makes passing remarks. One who has said little makes other people's requests too, which need nothing."""
    filler, trivia, found = lives.Filler(data / "text", training=True), data_lines("trivia.txt"), []
    for name, count in _PEOPLE.items():
        people = lives.preferences(name, filler, _SIZES)
        requests = [question.text for person in people[count:] for question in person.questions]
        for person in people[:count]:
            chance = random.Random(person.user_id)
            remarks = [
                message(f"t{number}", f"t{number}", chance.choice(person.messages)["timestamp"], text)
                for number, text in enumerate(chance.sample(trivia, chance.randrange(6)))
            ]
            others = 2 if len(person.messages) < _FEW_MESSAGES else 0
            found.append(_also_asking(replace(person, messages=person.messages + remarks), requests, others))
    return found


def _also_asking(talk: Conversation, texts: list[str], count: int) -> Conversation:
    """With some more questions, which need nothing that was said."""
    chosen, as_of = random.Random(talk.user_id).sample(texts, count), max(q.as_of for q in talk.questions)
    return replace(talk, questions=[*talk.questions, *(Question(text, (), as_of, "none") for text in chosen)])
