"""Turns the training files into one epoch's examples. Each epoch varies the messages anew."""

import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from training.contrasts import make_contrasts
from training.markup import Example, Mark, Pair, parse_message, parse_pairs, read_lines
from training.plain import make_plain

FOLDER = Path(__file__).parent
# In these themes one part of a message frames the rest, so a line cannot be joined to another or lend itself as
# the turn before.
_FRAMED = ("06", "08", "09", "13")
# The pairs of these themes are whole turns, not single facts.
_WHOLE_TURNS = ("6", "7")
# These small files hold the commonest wordings, so an epoch takes them several times.
_COMMONEST, _TIMES = ("-28a", "-51", "-52", "-53", "-54", "-55"), 3
# Two facts on one of these topics can be at odds, so only the written pairs say how they relate.
_RIVALS = [
    {"name", "name.preferred", "alias"},
    {"age", "birthday", "education", "trait"},
    {"home.city", "home.region", "home.country", "home.origin", "home.housing", "timezone"},
    {"work.role", "work.employer", "work.city", "work.detail", "education"},
    {"family", "family.status"},
    {"diet", "diet.avoids"},
    {"pronouns"},
    {"pets"},
    {"vehicle"},
    {"money"},
    {"style.length", "style.language", "style.tone", "style.format"},
]
# Themes of the pairs, where a change in the second has no bearing on a fact of the first.
_FAR_THEMES = ["12", "14", "15", "23", "24", "25", "34", "35", "42", "43", "45", "52", "53", "54"]
# Each of these holds one name at a time, so a fact with another name in it is an update.
_SUCCEEDING = ("home.city", "work.employer", "name.preferred")


@dataclass(frozen=True)
class Line:
    example: Example
    language: str
    is_framed: bool
    # The layers that its file marks. The others are unknown, not empty.
    layers: tuple[str, ...]


@dataclass
class Corpus:
    lines: list[Line]
    pairs: list[Pair]
    # Statements of the pairs that are facts worth keeping, whole.
    facts: list[str]
    # The updates among the pairs, by theme.
    updates: dict[str, list[Pair]]


def load_corpus(*, held_out: bool) -> Corpus:
    """One line in thirty is held out, to watch the loss and to calibrate the probabilities."""
    corpus = Corpus([], [], [], {})
    for path in sorted(FOLDER.glob("messages/*.txt")):
        language, number = path.stem.split("-")
        theme = number[:2]
        examples = [parse_message(line) for line in _part(path, held_out)]
        has_values = "⟨" in path.read_text("utf-8")
        layers = ("span", "name", "subject", *["value"] * has_values)
        is_framed = theme in _FRAMED or language == "other" or int(theme) > 17
        corpus.lines += [Line(example, language, is_framed, layers) for example in examples]
    for path in sorted(FOLDER.glob("pairs/*.txt")):
        for pairs in map(parse_pairs, _part(path, held_out)):
            corpus.pairs += pairs
            if not path.stem.endswith(_WHOLE_TURNS):
                updates = [pair for pair in pairs if pair.verdict == "update"]
                corpus.facts += [pairs[0].earlier, *(pair.later for pair in updates)]
                corpus.updates.setdefault(path.stem[-1], []).extend(updates)
    return corpus


def vary_messages(corpus: Corpus, chance: random.Random) -> Iterator[Line]:
    lines = [*corpus.lines, *_plain_lines(corpus, chance)]
    plain = [line for line in lines if not line.is_framed and not line.example.before]
    turns = {
        language: [
            line.example.before or line.example.text for line in corpus.lines if _is_neutral(line, language)
        ]
        for language in ("en", "zh")
    }
    waiting: dict[str, Line] = {}
    alone = {id(line) for line in plain}
    for line in chance.sample(lines, len(lines)):
        if id(line) in alone and chance.random() < 0.16:
            if (first := waiting.pop(line.language, None)) is None:
                waiting[line.language] = line
                continue
            line = _join(first, line, chance)
        example = _loosen(line.example, chance)
        if not example.before and chance.random() < 0.22:
            # In use nearly every message has a turn before it, which mostly has no bearing on it.
            example = replace(example, before=chance.choice(turns.get(line.language) or turns["en"]))
        yield replace(line, example=example)
    for fact in chance.sample(corpus.facts, len(corpus.facts) // 7):
        whole = Example(fact)
        whole.marks["span"].append(Mark(0, len(fact), ""))
        yield Line(whole, "", is_framed=False, layers=("span",))


def vary_pairs(corpus: Corpus, chance: random.Random) -> Iterator[Pair]:
    rewordings = {pair.earlier: pair.later for pair in corpus.pairs if pair.verdict == "repeat"}
    for pair in corpus.pairs:
        if pair.verdict == "conflict" and chance.random() < 0.25:
            pair = Pair(pair.later, pair.earlier, pair.verdict)
        elif pair.verdict == "unrelated" and chance.random() < 0.25:
            pair = replace(pair, earlier=rewordings.get(pair.earlier, pair.earlier))
        yield pair
    yield from _bystanders(corpus, chance, len(corpus.pairs) // 9)
    yield from _other_changes(corpus, chance, len(corpus.pairs) // 18)
    yield from _other_denials(corpus, chance, len(corpus.pairs) // 8)
    yield from _successors(corpus, chance)
    for language in ("en", "zh", "other"):
        yield from make_contrasts(
            (line.example for line in corpus.lines if line.language == language), chance
        )


def _plain_lines(corpus: Corpus, chance: random.Random) -> Iterator[Line]:
    for language, layers in sorted({(line.language, line.layers) for line in corpus.lines}):
        examples = [
            line.example for line in corpus.lines if (line.language, line.layers) == (language, layers)
        ]
        for example in make_plain(examples, chance):
            yield Line(example, language, is_framed=False, layers=layers)


def _other_denials(corpus: Corpus, chance: random.Random, count: int) -> Iterator[Pair]:
    """A denial disputes nothing when it is about something else."""
    conflicts = [pair for pair in corpus.pairs if pair.verdict == "conflict" and len(pair.later) < 40]
    for _ in range(count):
        one, other = chance.sample(conflicts, 2)
        if one.earlier != other.earlier and one.earlier.isascii() == other.earlier.isascii():
            earlier, later = chance.sample([one.earlier, other.later], 2)
            yield Pair(earlier, later, "unrelated")


def _other_changes(corpus: Corpus, chance: random.Random, count: int) -> Iterator[Pair]:
    """Words of change retire nothing when they are about another part of life."""
    for _ in range(count):
        one, other = (chance.choice(corpus.updates[theme]) for theme in chance.choice(_FAR_THEMES))
        yield Pair(one.earlier, other.later, "unrelated")


def _successors(corpus: Corpus, chance: random.Random) -> Iterator[Pair]:
    """People often tell only of the new town or employer, with no word of change."""
    facts: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for line in corpus.lines:
        text, marks = line.example.text, line.example.marks
        for span in marks["span"]:
            names = [
                text[name.start : name.end] for name in marks["name"] if span.start <= name.start < span.end
            ]
            if span.label in _SUCCEEDING and len(names) == 1:
                fact = text[span.start : span.end], names[0].casefold()
                facts.setdefault((line.language, span.label), []).append(fact)
    for pool in facts.values():
        for (earlier, old), (later, new) in zip(pool, chance.sample(pool, len(pool)), strict=True):
            if old not in new and new not in old:
                yield Pair(earlier, later, "update")


def _bystanders(corpus: Corpus, chance: random.Random, count: int) -> Iterator[Pair]:
    """Most of a memory's neighbours in a vault have nothing to do with it."""
    facts: dict[str, list[tuple[str, str]]] = {}
    for line in corpus.lines:
        for mark in line.example.marks["span"]:
            if (topic := mark.label.split()[0]) not in ("remember", "forget", "private"):
                facts.setdefault(line.language, []).append((topic, line.example.text[mark.start : mark.end]))
    while count and facts:
        pool = chance.choices(list(facts.values()), [len(each) for each in facts.values()])[0]
        topic, earlier = chance.choice(pool)
        others = chance.sample(pool, min(12, len(pool)))
        other_topic, later = next((each for each in others if each[0] == topic), others[0])
        if earlier != later and not any({topic, other_topic} <= rivals for rivals in _RIVALS):
            count -= 1
            yield Pair(earlier, later, "unrelated")


def _part(path: Path, held_out: bool) -> list[str]:
    lines = [line for line in read_lines(path) if (zlib.crc32(line.encode()) % 30 == 0) == held_out]
    return lines * _TIMES if path.stem.endswith(_COMMONEST) and not held_out else lines


def _is_neutral(line: Line, language: str) -> bool:
    return line.language == language and not line.is_framed


def _join(first: Line, second: Line, chance: random.Random) -> Line:
    stops = ["。", " ", "，", "\n"] if first.language == "zh" else [". ", ", ", " ", "\n", " and "]
    head = first.example.text
    head += chance.choice(stops) if head[-1].isalnum() else " "
    marks = {
        layer: [
            *first.example.marks[layer],
            *(Mark(mark.start + len(head), mark.end + len(head), mark.label) for mark in later),
        ]
        for layer, later in second.example.marks.items()
    }
    layers = tuple(layer for layer in first.layers if layer in second.layers)
    return replace(first, example=Example(head + second.example.text, "", marks), layers=layers)


def _loosen(example: Example, chance: random.Random) -> Example:
    """Changes case and closing punctuation, which say nothing of what is worth keeping. Offsets stay."""
    text, draw = example.text, chance.random()
    if draw < 0.2:
        text = text.lower()
    elif draw < 0.4:
        text = text[0].upper() + text[1:].replace(" i ", " I ").replace(" i'", " I'")
    if len(text) != len(example.text):
        text = example.text
    if chance.random() < 0.25:
        marked = max((mark.end for marks in example.marks.values() for mark in marks), default=0)
        if text[-1].isalnum():
            text += chance.choice([".", "!", " .", " !"] if text.isascii() else ["。", "！", "~"])
        elif text[-1] in ".。!！?？" and 1 < len(text) > marked:
            text = text[:-1]
    return replace(example, text=text)
