"""Turns examples into token ids and the labels that each head should give."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from memories.providers.local import inputs
from training.examples import Line
from training.markup import NAME_KINDS, Mark, Pair

IGNORED = -100


@dataclass
class Tagged:
    ids: list[int]
    # For each head that labels tokens, a label for every position.
    labels: dict[str, list[int]] = field(default_factory=dict)
    # The first position of each span, the one after its last, and its flags.
    flags: list[tuple[int, int, list[bool]]] = field(default_factory=list)


@dataclass
class Compared:
    ids: list[int]
    later_start: int
    verdict: int


Row = TypeVar("Row", Tagged, Compared)


def encode_line(tokenizer: Any, line: Line) -> Tagged:
    tokens = inputs.tokenize(tokenizer, line.example.text)
    offsets = tokens.offsets[: inputs.MESSAGE_TOKENS]
    before = inputs.tokenize(tokenizer, line.example.before).ids
    row = Tagged(inputs.reading_input(tokens.ids[: len(offsets)], before))
    row.labels = {head: [IGNORED] * len(row.ids) for head in inputs.TOKEN_HEADS if head != "flags"}
    for layer in line.layers:
        row.labels[layer][1 : len(offsets) + 1] = [inputs.OUTSIDE] * len(offsets)
        for mark in line.example.marks[layer]:
            _label(row, layer, mark, offsets)
    return row


def encode_pair(tokenizer: Any, pair: Pair) -> Compared:
    earlier, later = (inputs.tokenize(tokenizer, text).ids for text in (pair.earlier, pair.later))
    return Compared(*inputs.comparing_input(earlier, later), inputs.VERDICTS.index(pair.verdict))


def batches(rows: Sequence[Row], tokens: int, chance: random.Random) -> Iterator[list[Row]]:
    """Groups rows of like length, since a batch is padded to its longest."""
    batch: list[Row] = []
    for row in sorted(rows, key=lambda row: (len(row.ids), chance.random())):
        if batch and (len(batch) + 1) * len(row.ids) > tokens:
            yield batch
            batch = []
        batch.append(row)
    yield batch


def _label(row: Tagged, layer: str, mark: Mark, offsets: list[tuple[int, int]]) -> None:
    inside = [at for at, (start, end) in enumerate(offsets) if start < mark.end and end > mark.start]
    if not inside:
        return
    first, after = inside[0] + 1, inside[-1] + 2
    row.labels[layer][first:after] = [inputs.BEGINS] + [inputs.CONTINUES] * (len(inside) - 1)
    row.labels[f"{layer}.lead"][first] = min(max(mark.start - offsets[inside[0]][0], 0), inputs.TRIMS - 1)
    row.labels[f"{layer}.trail"][after - 1] = min(max(offsets[inside[-1]][1] - mark.end, 0), inputs.TRIMS - 1)
    if layer == "name":
        row.labels["name_kind"][first:after] = [inputs.NAME_KINDS.index(NAME_KINDS[mark.label])] * len(inside)
    elif layer == "span" and mark.label:
        topic, *flags = mark.label.split()
        row.labels["topic"][first:after] = [inputs.TOPICS.index(topic)] * len(inside)
        row.flags.append((first, after, [flag in flags for flag in inputs.FLAGS]))
