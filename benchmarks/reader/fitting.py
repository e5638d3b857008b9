"""The reader's examples as tensors, and its loss."""

from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from benchmarks.reader.labels import Example
from benchmarks.reader.loop import Mask
from benchmarks.reader.network import Network
from benchmarks.reader.pairs import Pair
from kgmem.extract.reader.scheme import BEGINS, CONTINUES, FLAGS, PREDICATES, SPEAKER, TEAM, tokenise
from kgmem.lang.segments import Span

_IGNORED, _PADDING, _MASK = -100, 1, 250_001
_LAST_SPECIAL = 3
_PAIR_WEIGHT = 3
_TOKENS_AN_OBJECT, _OBJECTS_A_BATCH = 4, 12
_MOST_TOKENS = 192


@dataclass(slots=True, eq=False)
class Item:
    """An example as tensors."""

    ids: Tensor
    tags: Tensor
    token_predicates: Tensor
    objects: Tensor
    """A row for each: first and last token, predicate, the four pointers, then the flags."""
    replaces: bool | None = None
    """For a pair, which has no tags or objects."""
    loss: float = 1.0


def item_of(example: Example, tokenizer: Tokenizer) -> Item | None:
    """None if it is too long to be worth its cost."""
    ids, spans = tokenise(tokenizer, example.earlier, example.text)
    if len(ids) > _MOST_TOKENS:
        return None

    def tokens(span: Span | str | None) -> tuple[int, int]:
        if not isinstance(span, tuple):
            return (len(ids) + TEAM,) * 2 if span == "we" else (SPEAKER,) * 2
        covered = [at for at, (start, end) in enumerate(spans) if max(start, span[0]) < min(end, span[1])] or [0]
        return covered[0], covered[-1]

    tags, predicates, rows = torch.zeros(len(ids), dtype=torch.long), torch.full((len(ids),), _IGNORED), []
    # Of objects that overlap, the one that matters more is tagged.
    for label in sorted(example.labels, key=lambda label: "minor" in label.flags):
        (first, last), predicate = tokens(label.object), PREDICATES.index(label.predicate)
        if not tags[first : last + 1].any():
            tags[first], tags[first + 1 : last + 1], predicates[first : last + 1] = BEGINS, CONTINUES, predicate
            name = tokens(label.name) if label.predicate == "property" else (_IGNORED, _IGNORED)
            rows.append([first, last, predicate, *tokens(label.subject), *name, *(f in label.flags for f in FLAGS)])
    return Item(torch.tensor(ids), tags, predicates, torch.tensor(rows, dtype=torch.long).reshape(-1, 7 + len(FLAGS)))


def item_of_pair(pair: Pair, tokenizer: Tokenizer) -> Item:
    ids = torch.tensor(tokenise(tokenizer, pair.earlier, pair.later).ids)
    ignored, none = torch.full_like(ids, _IGNORED), torch.zeros(0, 7 + len(FLAGS), dtype=torch.long)
    return Item(ids, ignored, ignored, none, pair.replaces)


def loss(network: Network, noise: float, batch: list[Item], kept: Mask) -> Tensor:
    ids = pad_sequence([item.ids for item in batch], batch_first=True, padding_value=_PADDING)
    tags = pad_sequence([item.tags for item in batch], batch_first=True, padding_value=_IGNORED)
    predicates = pad_sequence([item.token_predicates for item in batch], batch_first=True, padding_value=_IGNORED)
    present = ids != _PADDING
    is_pair, replaces = torch.tensor([(item.replaces is not None, bool(item.replaces)) for item in batch]).float().T
    # One word may be all that tells the two of a pair apart.
    shown = ids.where(kept(ids) | (ids <= _LAST_SPECIAL) | is_pair.bool()[:, None], _MASK)
    states = network.upper(network.lower(shown, present), present, lambda x: x * (kept(x) / (1 - noise)))
    by_token = _entropy(network.tags(states), tags) + _entropy(network.token_predicates(states), predicates) / 3
    losses = by_token.sum(1) / _TOKENS_AN_OBJECT * 2
    rows = torch.tensor([number for number, item in enumerate(batch) for _ in item.objects], dtype=torch.long)
    if len(rows):
        objects = torch.cat([item.objects for item in batch])
        predicate, flags, pointers = network.of_spans(states, present, torch.cat([rows[:, None], objects[:, :2]], 1))
        by_object = (
            functional.cross_entropy(predicate, objects[:, 2], reduction="none")
            + functional.cross_entropy(pointers, objects[:, 3:7], reduction="none").sum(1) / 2
            + functional.binary_cross_entropy_with_logits(flags, objects[:, 7:].float(), reduction="none").sum(1)
            + _edge_loss(network.edges(states)[rows], present[rows], objects[:, :2])
        )
        losses = losses.index_add(0, rows, by_object)
    odds = network.pairs((states * present[..., None]).sum(1) / present.sum(1, keepdim=True))[:, 0]
    losses = losses + _PAIR_WEIGHT * is_pair * functional.binary_cross_entropy_with_logits(
        odds, replaces, reduction="none"
    )
    for item, own in zip(batch, losses.tolist(), strict=True):
        item.loss = own
    return losses.sum() / _OBJECTS_A_BATCH


def _edge_loss(edges: Tensor, present: Tensor, spans: Tensor) -> Tensor:
    """For each object, the entropy of its two ends given one of its tokens, averaged over those tokens."""
    first, last, places = spans[:, :1], spans[:, 1:], torch.arange(edges.shape[1])
    joined = edges[..., 2].cumsum(1)
    starts, ends = (
        x.masked_fill(~present | (places == 0), -1e4) for x in (edges[..., 0] - joined, edges[..., 1] + joined)
    )
    totals = starts.logcumsumexp(1) + ends.flip(1).logcumsumexp(1).flip(1)
    inside = (first <= places) & (places <= last) & (first > 0)
    return ((totals - starts.gather(1, first) - ends.gather(1, last)) * inside).sum(1) / inside.sum(1).clamp(min=1)


def _entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits.transpose(1, 2), wanted, reduction="none")
