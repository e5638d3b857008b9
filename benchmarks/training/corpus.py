"""Which conversations the shipped weights learn from, and which decide when to stop. LoCoMo is in neither."""

from pathlib import Path

from benchmarks import lifebench
from benchmarks.conversations import Conversation
from benchmarks.training.datasets import adamem, between_friends, realmem
from benchmarks.training.simulator import NAMES, Style, simulate

_SIMULATED: tuple[Style, ...] = (
    "letters",
    "letters",
    "letters",
    "letters",
    "texting",
    "texting",
    "assistant",
    "assistant",
)
_HELD_OUT: tuple[Style, ...] = ("letters", "texting", "assistant")
_REALMEM = ("Adeleke_Okonjo", "Ethan_Hunt", "Kenta_Tanaka", "Kim_Ji_young")


def conversations(data: Path) -> tuple[list[Conversation], list[Conversation]]:
    """Training and validation, from a folder that holds `adamem`, `realmem` and `lifebench`."""
    stories = [adamem(data / "adamem" / f"story_{number}") for number in (2, 3, 4, 5, 10)]
    personas = [realmem(data / "realmem" / f"{name}_dialogues_256k.json") for name in _REALMEM]
    training = [
        *stories[:3],
        between_friends(stories[:2], NAMES[:2]),
        *personas[:3],
        *(lifebench.load(data / "lifebench" / "data" / user) for user in lifebench.TRAINING_USERS),
        *(simulate(seed, style) for seed, style in enumerate(_SIMULATED)),
    ]
    validation = [
        stories[4],
        between_friends(stories[3:], NAMES[2:4]),
        personas[3],
        *(simulate(seed, style) for seed, style in enumerate(_HELD_OUT, 100)),
    ]
    return training, validation
