"""Turns the local model's labels for tokens into stretches of a message."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from memories.errors import ProviderError
from memories.language.terms import UNSPACED
from memories.providers.local import inputs
from memories.providers.local.model import LocalModel, local_model, softmax

# A token is inside a stretch above the first figure, and a stretch counts if its mean is above the second.
_INSIDE = {"span": (0.45, 0.6), "name": (0.25, 0.3), "subject": (0.5, 0.5), "value": (0.5, 0.5)}
_SURE_SPAN = 0.75
_SURELY_NOTHING = 0.97
_AGREED = 0.3
_SHORT_REPLY_TOKENS = 7
_SURE_NAME = 0.7
# One token this likely to be inside does not break a stretch, unless the next is this likely to begin one.
_GAP = 0.15
_FLAG = 0.5
# A long message is read in windows, each between the message's first and last words, which say whose text it is.
_FRAME_TOKENS = 24
_WINDOW_TOKENS = inputs.MESSAGE_TOKENS - 2 * _FRAME_TOKENS
# People speak of themselves before or after what they paste, so the middle of a very long message is not read.
_FIRST_CHARACTERS, _LAST_CHARACTERS = 3000, 1500
_LETTER = re.compile(rf"[^\W{UNSPACED}\u0e00-\u0eff]")
_EDGES = " \t\r\n,，、.。;；:：!！?？~～…—"
_PLACEHOLDER = re.compile(r"\[[A-Z_]+\]")


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    text: str
    confidence: float
    # A span's topic, or a name's kind.
    label: str = ""
    flags: frozenset[str] = frozenset()

    def holds(self, other: "Stretch") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass
class Tags:
    spans: list[Stretch] = field(default_factory=list)
    names: list[Stretch] = field(default_factory=list)
    subjects: list[Stretch] = field(default_factory=list)
    values: list[Stretch] = field(default_factory=list)


def tag(text: str, before: str = "", *, is_follow_up: bool = False) -> Tags:
    model = local_model()
    tokens = _tokenize(model, text)
    if not tokens.ids:
        return Tags()
    alone = _tags(text, tokens, _read(model, text, tokens, []), _SURE_SPAN)
    is_short = len(tokens.ids) <= _SHORT_REPLY_TOKENS
    if not (before and (alone.spans or is_short)):
        return alone
    # The turn before distracts the model as often as it helps. It is heeded for a bare answer, and for a plain
    # sign that the message is fiction or part of a task.
    logits = _read(model, text, tokens, model.tokenize(before[:200] + before[200:][-200:]).ids)
    in_context = _tags(text, tokens, logits, _INSIDE["span"][1])
    is_answer = is_short and any("answer" in span.flags for span in in_context.spans)
    outside = softmax(logits["span"])[:, inputs.OUTSIDE]
    if is_answer or outside.min() > _SURELY_NOTHING:
        return in_context
    if is_follow_up:
        # Reactions to an answer ("I'll try that museum") read like facts by themselves, so both readings must agree.
        starts, ends = np.array(tokens.offsets).T
        answers = [span for span in in_context.spans if "answer" in span.flags]
        alone.spans = [
            span
            for span in alone.spans
            if outside[(span.start < ends) & (starts < span.end)].mean() < _AGREED
            or any(map(span.holds, answers))
        ]
    return alone


def try_tagging(text: str, before: str = "") -> Tags:
    """Finds nothing while the model is missing, for work that can do without."""
    try:
        return tag(text, before)
    except ProviderError:
        return Tags()


def holds_fact(text: str) -> bool:
    return bool(try_tagging(text).spans)


def _tags(text: str, tokens: inputs.Tokens, logits: dict[str, np.ndarray], least: float) -> Tags:
    tags = Tags(*(list(_stretches(layer, text, tokens, logits)) for layer in inputs.LAYERS))
    tags.spans = [span for span in tags.spans if span.confidence >= least]
    # A doubtful name counts if it is also what the message is about.
    subjects = {subject.text for subject in tags.subjects}
    tags.names = [name for name in tags.names if name.confidence >= _SURE_NAME or name.text in subjects]
    return tags


def _tokenize(model: LocalModel, text: str) -> inputs.Tokens:
    if len(text) <= _FIRST_CHARACTERS + _LAST_CHARACTERS:
        return model.tokenize(text)
    shift = len(text) - _LAST_CHARACTERS
    first, last = model.tokenize(text[:_FIRST_CHARACTERS]), model.tokenize(text[shift:])
    moved = [(start + shift, end + shift) for start, end in last.offsets]
    return inputs.Tokens(first.ids + last.ids, first.offsets + moved)


def _read(model: LocalModel, text: str, tokens: inputs.Tokens, before: list[int]) -> dict[str, np.ndarray]:
    ids = tokens.ids
    windows = [(0, len(ids))] if len(ids) <= inputs.MESSAGE_TOKENS else list(_windows(text, tokens))
    heads = [ids[: min(start, _FRAME_TOKENS)] for start, _ in windows]
    rows = [
        inputs.reading_input(head + ids[start:end] + ids[max(end, len(ids) - _FRAME_TOKENS) :], before)
        for head, (start, end) in zip(heads, windows, strict=True)
    ]
    parts = list(zip(model.read(rows), heads, windows, strict=True))
    return {
        name: np.concatenate([read[name][len(head) :][: end - start] for read, head, (start, end) in parts])
        for name in inputs.TOKEN_HEADS
    }


def _windows(text: str, tokens: inputs.Tokens) -> Iterator[tuple[int, int]]:
    """The last words get a window of their own, since the model overlooks an afterthought to a long text."""

    def cut(places: range) -> int:
        return next((at for at in places if text[tokens.offsets[at - 1][1] - 1] in ".!?。！？\n"), places[0])

    start, count = 0, len(tokens.ids)
    last = cut(range(count - 4, count - _WINDOW_TOKENS // 2, -1))
    while start + _WINDOW_TOKENS < last:
        end = cut(range(start + _WINDOW_TOKENS, start + _WINDOW_TOKENS // 2, -1))
        yield start, end
        start = end
    yield from ((start, last), (last, count))


def _stretches(
    layer: str, text: str, tokens: inputs.Tokens, logits: dict[str, np.ndarray]
) -> Iterator[Stretch]:
    odds = softmax(logits[layer])
    inside, reached = 1 - odds[:, inputs.OUTSIDE], 0
    for first, after in _runs(text, tokens, odds, _INSIDE[layer][0]):
        start = tokens.offsets[first][0] + int(logits[f"{layer}.lead"][first].argmax())
        end = tokens.offsets[after - 1][1] - int(logits[f"{layer}.trail"][after - 1].argmax())
        start, end = _tidy(text, max(start, reached), end)
        confidence = float(inside[first:after].mean())
        if confidence >= _INSIDE[layer][1] and any(map(str.isalnum, text[start:end])):
            reached = end
            pooled = {
                head: logits[head][first:after].mean(axis=0) for head in ("topic", "flags", "name_kind")
            }
            yield Stretch(start, end, text[start:end], confidence, *_labels(layer, pooled))


def _runs(text: str, tokens: inputs.Tokens, odds: np.ndarray, least: float) -> list[list[int]]:
    runs: list[list[int]] = []
    for at in np.flatnonzero(1 - odds[:, inputs.OUTSIDE] >= least).tolist():
        start = tokens.offsets[at][0]
        is_bridged = bool(odds[at, inputs.BEGINS] < _GAP <= 1 - odds[at - 1, inputs.OUTSIDE])
        is_near = start - tokens.offsets[at - 1][1] < _FRAME_TOKENS
        follows = bool(runs) and runs[-1][1] >= at - is_bridged and is_near
        begins = odds[at, inputs.BEGINS] > odds[at, inputs.CONTINUES] and not _splits_word(text, start)
        if follows and not begins:
            runs[-1][1] = at + 1
        else:
            runs.append([at, at + 1])
    return runs


def _labels(layer: str, pooled: dict[str, np.ndarray]) -> tuple[str, frozenset[str]]:
    if layer != "span":
        return inputs.NAME_KINDS[pooled["name_kind"].argmax()] if layer == "name" else "", frozenset()
    raised = 1 / (1 + np.exp(-pooled["flags"])) > _FLAG
    flags = frozenset(flag for flag, is_raised in zip(inputs.FLAGS, raised, strict=True) if is_raised)
    return inputs.TOPICS[pooled["topic"].argmax()], flags


def _tidy(text: str, start: int, end: int) -> tuple[int, int]:
    """Widens to whole words and placeholders, and trims punctuation."""
    if start >= end:
        return start, start
    least, most = start - 30, end + 30
    while start > least and _splits_word(text, start):
        start -= 1
    while end < most and _splits_word(text, end):
        end += 1
    for found in _PLACEHOLDER.finditer(text, max(least, 0), most):
        if found.start() < end and start < found.end():
            start, end = min(start, found.start()), max(end, found.end())
    # The sign belongs to the value: A+, O-, C#.
    if sign := re.match(r"[+#]+|-(?!\w)", text[end:most]):
        end += sign.end()
    words = text[start:end]
    return start + len(words) - len(words.lstrip(_EDGES)), start + len(words.rstrip(_EDGES))


def _splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and bool(_LETTER.match(text[at - 1]) and _LETTER.match(text[at]))
