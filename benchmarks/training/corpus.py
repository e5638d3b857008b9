"""Which conversations the shipped weights learn from, and which decide when to stop. No measured set is in either."""

import random
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks import lifebench, lives, realmem, rhelm
from benchmarks.conversations import DATA, Conversation, Question, data_lines, message, written_questions
from benchmarks.training import adamem
from benchmarks.training.simulator import NAMES, Style, simulate
from kgmem.lang import language_of
from kgmem.lang.segments import HAN
from kgmem.lang.words import content

_SIMULATED: tuple[Style, ...] = ("letters", "letters", "letters", "texting", "assistant") * 2
_HELD_OUT: tuple[Style, ...] = ("letters", "texting", "assistant")
_ONE_LIFE_IN = 6
_FILLER_LINES = (300, 300, 100, 0)
# Preferences and filler lines for each person. Small memories teach what a score means when little competes.
_SIZES = ((40, 200), (2, 0), (4, 0), (1, 0), (20, 0), (3, 0), (8, 30), (2, 0))
_PEOPLE = {"training_stated": 32, "training_passing": 24, "training_chinese": 16}
_BEGINNERS_A_LIFE, _KEYWORD_QUERIES, _IMPERSONAL_QUERIES = 4, 5, 4
_WORD = re.compile(f"[{HAN}]{{2,3}}|[A-Za-zÀ-ɏ0-9]{{3,}}")
_KEYWORD_FORMS = (
    ("{}", "{}", "the {}", "What do you know about {}?", "what did I say about {}", "Did I mention {}?"),
    ("{}", "{}", "我说过{}吗？", "{}是怎么回事"),
)
# AdaMem's questions are many and mostly easy.
_ONE_ADAMEM_QUESTION_IN = 3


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
        *(
            replace(story, questions=story.questions[::_ONE_ADAMEM_QUESTION_IN])
            for story in (*stories[:3], adamem.between_friends(stories[:2], NAMES[:2]))
        ),
        *working[1:],
        *(_with_ours(rhelm.load(data / "rhelm", persona)) for persona in rhelm.TRAINING_PERSONAS),
        *(lifebench.load(data / "lifebench" / "data" / user) for user in lifebench.TRAINING_USERS),
        *(simulate(seed, style) for seed, style in enumerate(_SIMULATED)),
        # Twice, as they are the nearest to the job of a context.
        *own,
        *own,
        *(beginner for life in own for beginner in _beginners(life)),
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
    return [_also_impersonal(_also_by_keyword(talk), impersonal) for talk in training], validation


def _with_ours(chat: Conversation) -> Conversation:
    return replace(chat, questions=chat.questions + written_questions(chat))


def people_with_preferences(data: Path) -> list[Conversation]:
    """Each also makes a few passing remarks."""
    filler, trivia, found = lives.Filler(data / "text", training=True), data_lines("trivia.txt"), []
    for name, count in _PEOPLE.items():
        for person in lives.preferences(name, filler, _SIZES)[:count]:
            chance = random.Random(person.user_id)
            remarks = [
                message(f"t{number}", f"t{number}", chance.choice(person.messages)["timestamp"], text)
                for number, text in enumerate(chance.sample(trivia, chance.randrange(6)))
            ]
            found.append(replace(person, messages=person.messages + remarks))
    return found


def _beginners(life: Conversation) -> list[Conversation]:
    """Memories of one to three of a life's messages, without replies, and the question that one of them answers."""
    chance, said = random.Random(life.user_id), [m for m in life.messages if m["role"] == "user"]
    simple = [q for q in life.questions if len(q.evidence) == 1 and any(m["id"] in q.evidence[0] for m in said)]
    found = []
    for number, question in enumerate(chance.sample(simple, _BEGINNERS_A_LIFE)):
        kept = question.evidence[0] | {m["id"] for m in chance.sample(said, number % 3)}
        found.append(Conversation(f"{life.user_id}-{number}", [m for m in said if m["id"] in kept], [question]))
    return found


def _also_by_keyword(talk: Conversation) -> Conversation:
    """With queries of a few words that one message alone has. Even trivia is found when it is asked for."""
    chance, as_of = random.Random(talk.user_id), max(q.as_of for q in talk.questions)
    said = {m["id"]: _WORD.findall(m["content"]) for m in talk.messages}
    uses = Counter(term for words in said.values() for term in content(" ".join(words)))
    questions = []
    for key in chance.sample(sorted(said), min(_KEYWORD_QUERIES, (len(said) + 1) // 2)):
        if own := [word for word in said[key] if (terms := content(word)) and all(uses[term] == 1 for term in terms)]:
            words = " ".join(chance.sample(own, min(len(own), chance.randint(1, 3))))
            text = chance.choice(_KEYWORD_FORMS[not language_of(words).spaced]).format(words)
            questions.append(Question(text, (frozenset([key]),), as_of, "keyword", (words.split()[0],)))
    return replace(talk, questions=talk.questions + questions)


def _also_impersonal(talk: Conversation, texts: list[str]) -> Conversation:
    """With some more questions, which need nothing that was said."""
    chosen = random.Random(talk.user_id).sample(texts, min(_IMPERSONAL_QUERIES, len(talk.questions) // 2))
    as_of = max(q.as_of for q in talk.questions)
    return replace(talk, questions=[*talk.questions, *(Question(text, (), as_of, "none") for text in chosen)])
