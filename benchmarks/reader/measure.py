"""The precision and recall of extracted facts on 1,000 public messages that nothing was trained or tuned on."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.reader import labels
from benchmarks.reader.labels import Example
from benchmarks.reader.scoring import Score, Triple
from benchmarks.reader.turns import turns
from kgmem.catalogue import Catalogue
from kgmem.extract import SpacyExtractor, Statement, Turn
from kgmem.extract.merging import LIKELY
from kgmem.extract.reader.statements import read
from kgmem.extract.reader.tagger import load_tagger
from kgmem.extract.rules import by_rules
from kgmem.facts.claims import claim_of
from kgmem.model import Episode
from kgmem.resolve.fold import resolve_log

_SAID_AT = datetime(2024, 6, 12, 10, tzinfo=UTC)
_BANDS = np.linspace(0, 1, 11)


def turn_of(example: Example) -> Turn:
    """As if it were added for a user of its own."""

    def episode(key: str, role: str, text: str) -> Episode:
        return Episode(id=key, session_id="", position=0, role=role, text=text, said_at=_SAID_AT, recorded_at=_SAID_AT)

    role = "assistant" if example.earlier.endswith(("?", "？")) else "user"
    earlier = (episode("earlier", role, example.earlier),) if example.earlier else ()
    return Turn(episode=episode("message", "user", example.text), earlier=earlier, now=_SAID_AT)


def scores(examples: Sequence[Example], found: Sequence[list[Statement]]) -> dict[str, Score]:
    """Of the facts that stand once the statements are folded, for all the examples and by source."""
    table: defaultdict[str, Score] = defaultdict(Score)
    for example, statements in zip(examples, found, strict=True):
        episode = turn_of(example).episode
        facts = resolve_log([claim_of(each, _SAID_AT, "measured", episode) for each in statements], Catalogue())
        standing = [Triple.stated(f) for f in facts if f.status_at(_SAID_AT + timedelta(minutes=1)) == "current"]
        for group in ("all", example.source):
            table[group].add(example, standing)
    return table


def plot(examples: Sequence[Example], found: Sequence[list[Statement]], path: Path) -> None:
    """How often the reader is right at each confidence, and its precision against its recall."""
    from matplotlib import pyplot

    judged = []
    for example, statements in zip(examples, found, strict=True):
        for statement in (each for each in statements if each.stance == "holds"):
            (score := Score()).add(example, [Triple.stated(statement)])
            judged.append((statement.confidence, score.right))
    rows = np.array(judged)
    bands = [rows[np.digitize(rows[:, 0], _BANDS) == band] for band in range(1, len(_BANDS))]
    means = np.array([band.mean(axis=0) for band in bands if len(band)])
    curve = [
        scores(examples, [[s for s in own if s.confidence >= least] for own in found])["all"] for least in _BANDS[2:-1]
    ]
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9, 4), layout="constrained")
    left.plot([0, 1], [0, 1], ":", *means.T, "o-")
    left.set(xlabel="confidence", ylabel="share that is right", title="Calibration")
    right.plot([each.recall for each in curve], [each.precision for each in curve], "o-")
    for least, each in zip(_BANDS[2:-1], curve, strict=True):
        right.annotate(f" {least:.1f}", (each.recall, each.precision))
    right.set(xlabel="recall", ylabel="precision", title="The reader alone, by least confidence")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of public data that benchmarks/data/README.md describes.")
    parser.add_argument("--plot", type=Path, help="Draw the calibration and the curve in this PNG file.")
    arguments = parser.parse_args()
    examples = labels.keyed("unread", turns(arguments.data))
    given = [turn_of(example) for example in examples]
    candidates = [[each.statement for each in own.candidates] for own in read(given, load_tagger(), Catalogue())]
    readers = {
        "default": SpacyExtractor().extract(given, Catalogue()),
        "reader alone": [[each for each in own if each.confidence >= LIKELY] for own in candidates],
        "rules alone": by_rules(given),
    }
    print("| | source | messages | precision | recall | false facts in 100 messages |\n|---|---|---|---|---|---|")
    for name, found in readers.items():
        for source, s in scores(examples, found).items():
            false = 100 * (s.facts - s.right) / s.messages
            print(f"| {name} | {source} | {s.messages} | {s.precision:.3f} | {s.recall:.3f} | {false:.1f} |")
    if arguments.plot:
        plot(examples, candidates, arguments.plot)


if __name__ == "__main__":
    main()
