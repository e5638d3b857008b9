"""Trains the model that tells a phrase worth keeping from an empty one, and writes its weights.

It is a logistic regression over word vectors, fitted to the model-written and model-labelled sentences in
`phrases/`. Being linear, it folds into one number a word, so the extractor needs no embedder, and words that no
sentence holds get a weight too.
"""

import argparse
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from kgmem.extract.english.prose import Sentence
from kgmem.extract.english.substance import VERB_SHARE, Evidence, evidence
from kgmem.extract.english.vocabulary import forms
from kgmem.extract.english.words import dictionary, parse
from kgmem.resources import shipped

_EMBEDDERS = {"sentence-transformers/all-MiniLM-L6-v2": "", "intfloat/e5-small-v2": "query: "}
_REGULARISATION = 0.003
# Larger inputs need smaller weights, so the few signs are held back less than the many dimensions of a vector.
_SIGN_SCALE = 13.0
_FEWEST_EXAMPLES = 15
_STEP = 0.25


def examples() -> Iterator[tuple[Evidence, bool]]:
    """A line is "+" or "-", and a sentence with its phrase in square brackets."""
    for path in sorted((Path(__file__).parent / "phrases").glob("*.txt")):
        lines = path.read_text(encoding="utf-8").splitlines()
        texts = [line[2:].replace("[", "").replace("]", "") for line in lines]
        for line, words in zip(lines, parse([Sentence(text, (0, len(text))) for text in texts]), strict=True):
            start, end = line.index("[") - 2, line.index("]") - 3
            phrase = [word for word in words if start <= word.offset < end]
            yield evidence(phrase, is_action=path.stem != "likes"), line[0] == "+"


def word_vectors() -> dict[str, np.ndarray]:
    """For the dictionary's words that are common enough to be one token, with each dimension centred."""
    models = {SentenceTransformer(name, device="cpu"): prefix for name, prefix in _EMBEDDERS.items()}
    known = dictionary("noun", "verb", "adj", "adv")
    tokens = next(iter(models)).tokenizer.get_vocab()
    words = sorted(t for t in tokens if t.isascii() and t.isalpha() and any(form in known for form in forms(t)))
    parts = [
        model.encode([prefix + word for word in words], batch_size=256, normalize_embeddings=True)
        for model, prefix in models.items()
    ]
    centred = [part - part.mean(axis=0) for part in parts]
    return dict(zip(words, np.hstack([part / part.std() for part in centred]) / np.sqrt(len(parts)), strict=True))


def features(found: Evidence, vectors: dict[str, np.ndarray], signs: Sequence[str]) -> np.ndarray:
    nothing = np.zeros_like(next(iter(vectors.values())))
    rare = found.word_share * sum(word not in vectors for word in found.words)
    return np.concatenate(
        [
            VERB_SHARE * vectors.get(found.verb or "", nothing),
            found.word_share * sum((vectors.get(word, nothing) for word in found.words), nothing),
            [_SIGN_SCALE * (found.signs | {"rare": rare}).get(sign, 0.0) for sign in signs],
        ]
    )


def table(name: str, weights: dict[str, float]) -> str:
    """The words by their rounded weight."""
    rows = defaultdict(list)
    for word, weight in weights.items():
        rows[round(weight / _STEP) * _STEP + 0.0].append(word)
    wrapped = (f'"{weight}" = """\n{textwrap.fill(" ".join(rows[weight]), 118)}\n"""\n' for weight in sorted(rows))
    return f"\n[{name}]\n{''.join(wrapped)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=shipped("extractors") / "english" / "substance_weights.toml")
    arguments = parser.parse_args()
    found, labels = zip(*examples(), strict=True)
    counts = Counter(sign for each in found for sign in each.signs)
    signs = ["rare", *sorted(sign for sign, count in counts.items() if count >= _FEWEST_EXAMPLES)]
    vectors = word_vectors()
    inputs = np.array([features(each, vectors, signs) for each in found])
    model = LogisticRegression(C=_REGULARISATION, fit_intercept=False, max_iter=2000)
    accuracy = cross_val_score(model, inputs, labels, cv=StratifiedKFold(5, shuffle=True, random_state=0)).mean()
    print(f"{len(labels)} phrases, {len(vectors)} words, cross-validated accuracy {accuracy:.3f}")
    weights = model.fit(inputs, labels).coef_[0]
    of_verb, of_word = np.split(weights[: -len(signs)], 2)
    of_signs = zip(signs, _SIGN_SCALE * weights[-len(signs) :], strict=True)
    verbs = dictionary("verb")
    arguments.out.write_text(
        "# Written by `python -m benchmarks.training.substance`. Each weight adds to the log odds of a phrase.\n"
        + "\n[signs]\n"
        + "".join(f'"{sign}" = {weight:.2f}\n' for sign, weight in of_signs)
        + table("verbs", {word: float(vector @ of_verb) for word, vector in vectors.items() if word in verbs})
        + table("words", {word: float(vector @ of_word) for word, vector in vectors.items()}),
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
