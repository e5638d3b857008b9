"""An extractor and an embedder small enough for thousands of calls, and a count of the work that a call does."""

import cProfile
import pstats
import re
import zlib

import numpy as np

from kgmem import Memory
from kgmem.lang.segments import sentence_spans
from kgmem.model import Statement

READINGS = {
    r"(I|[A-Z]\w+) lives? in (\w+)": {"predicate": "lives_in"},
    r"(I) may live in (\w+)": {"predicate": "lives_in", "confidence": 0.4},
    r"(I) meant (\w+)": {"predicate": "lives_in", "corrects": True},
    r"(I|She) plays? (\w+)": {"predicate": "plays"},
    r"(I) quit (\w+)": {"predicate": "plays", "stance": "ended"},
    r"(I) used to play (\w+)": {"predicate": "plays", "stance": "past"},
    r"(I) must ([\w ]+)": {"predicate": "todo"},
    r"(I) did ([\w ]+)": {"predicate": "todo", "stance": "ended"},
}


class PlainExtractor:
    """Reads the clauses of `READINGS`. "She" is the last person named, in this message or an earlier one."""

    name = "plain"

    def __init__(self):
        self.turns = 0

    def extract(self, turns, catalogue):
        self.turns += len(turns)
        return [list(self._read(turn)) for turn in turns]

    def _read(self, turn):
        text = turn.episode.text
        for span in sentence_spans(text):
            before = [*(((e.id,), e.text) for e in turn.earlier), ((), text[: span[0]])]
            named = [(name, context) for context, said in before for name in re.findall(r"(\w+) lives", said)]
            for pattern, fields in READINGS.items():
                for who, value in re.findall(pattern, text[slice(*span)]):
                    for subject, context in {"I": [("user", ())], "She": named[-1:]}.get(who, [(who, ())]):
                        yield Statement(subject=subject, object=value, span=span, context=context, **fields)


class PlainEmbedder:
    name = "plain"

    def embed(self, texts, *, query=False):
        return np.eye(16, dtype=np.float32)[[zlib.crc32(text.encode()) % 16 for text in texts]]


def plain_memory(url=":memory:", extractor=None):
    return Memory(url, extractor=extractor or PlainExtractor(), embedder=PlainEmbedder())


def calls_made(function, *arguments, **options):
    with cProfile.Profile() as profile:
        function(*arguments, **options)
    return pstats.Stats(profile).total_calls
