"""Turns the spans that the local model tags into proposed memories, in the user's own words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from weakref import WeakKeyDictionary

from memories.errors import ProviderError
from memories.language.anchoring import DAY, anchor
from memories.language.commands import parse_command
from memories.language.dates import find_duration, find_period
from memories.language.memory_keys import KEYS, holds_one_value
from memories.language.patterns import mentions
from memories.language.statements import ALIAS, USER, Statement
from memories.language.terms import terms
from memories.language.text import holds, is_mostly_chinese, one_line, sentences, shorten
from memories.language.voice import own_words
from memories.providers.base import Candidate, Said
from memories.providers.local.tagging import Stretch, Tags, tag, try_tagging

COMMAND_TOPICS = ("remember", "forget", "private")
# How long a cold or a stay is taken to last when the user names no end.
PASSING = timedelta(days=14)
HEDGED = 0.5
# A name, a home or a job goes into every prompt and replaces the last, so a doubtful one takes no key.
_SURE_KEY = 0.85

_KINDS = {
    **dict.fromkeys(["likes", "dislikes", "diet.avoids"], "preference"),
    **dict.fromkeys(["style.length", "style.language", "style.tone", "style.format"], "preference"),
    **dict.fromkeys(["work.project", "project", "tools"], "project"),
    **dict.fromkeys(["decision", "rule"], "decision"),
    **dict.fromkeys(["plan", "event"], "event"),
}
_TIMELESS = ("birthday", "routine", "rule", "alias")
_PROJECT_TOPICS = ("project", "decision", "rule")
_POSSESSIVE = re.compile(r"^(?:my|our|the) |^(?:我们|我家|我|咱们?)的?(?=.)", re.IGNORECASE)
_SPEAKER = re.compile(r"^(?:i'?m|i|we|my|our|user)\b|^(?:我们|我|用户)的?", re.IGNORECASE)
_PRONOUN = re.compile(
    r"^\W*(?:\w+ )?(?:she|he|they|it|her|his|their)(?:'?s)?\b|^.{0,2}[他她它]", re.IGNORECASE
)
# How many of the user's turns back to look for whom "she" means.
_TURNS_BACK = 3

# Commands and memories come from one reading of a message. An entry goes when its message does.
_read: WeakKeyDictionary[Said, Tags] = WeakKeyDictionary()


def tags_of(said: Said) -> Tags:
    if said not in _read:
        own = own_words(said.text)
        before = _turn_before(said)
        _read[said] = tags = tag(own, before.text, is_follow_up=before.role == "assistant")
        if (command := parse_command(own)) and command.verb == "remember":
            tags.spans = _within(tags.spans, own.rfind(command.rest), command.rest)
    return _read[said]


def _turn_before(said: Said) -> Said:
    """Passes over echoes: after "Noted: I like tea", the model would take the next fact for an example."""
    return next((turn for turn in reversed(said.earlier) if not turn.is_echo), Said("", said.said_at))


def _within(spans: Sequence[Stretch], start: int, words: str) -> list[Stretch]:
    """Cuts the spans to the words at `start`, so that "remember" is no part of what is remembered."""
    edges = ((span, max(span.start, start), min(span.end, start + len(words))) for span in spans)
    return [
        replace(span, start=first, end=after, text=words[first - start : after - start])
        for span, first, after in edges
        if first < after
    ]


def read_message(said: Said, number: int = 0) -> list[Candidate]:
    tags = tags_of(said)
    return [
        Candidate(number, _statement(span, tags, said), *_dates(span, said.said_at))
        for span in tags.spans
        # A stray "my" is no memory, but a "no" that answers a question is.
        if span.label not in COMMAND_TOPICS and (terms(span.text) or "answer" in span.flags)
    ]


def try_reading(said: Said) -> list[Candidate]:
    """Serves a request that is waiting. While the model is missing, the learning job shows the cause."""
    try:
        return read_message(said)
    except ProviderError:
        return []


def describe(text: str, said_at: datetime) -> Statement:
    """Labels a memory that is given whole. Its text stays as it is, and it does not expire by itself."""
    tags = try_tagging(text)
    spans = [span for span in tags.spans if span.label not in COMMAND_TOPICS]
    # A key or a triple would speak for only a part of a text that says several things.
    if len(spans) != 1:
        return Statement(text, occurred_at=anchor(text, said_at, None))
    statement = _statement(spans[0], tags, Said(text, said_at))
    occurred_on, _ = _dates(replace(spans[0], text=text), said_at)
    return replace(statement, text=text, quote="", occurred_at=anchor(text, said_at, occurred_on))


def _statement(span: Stretch, tags: Tags, said: Said) -> Statement:
    text, subject = one_line(span.text), next(filter(span.holds, tags.subjects), None)
    is_others = "other" in span.flags
    is_project = span.label in _PROJECT_TOPICS
    if "answer" in span.flags and (question := _turn_before(said).text.strip()):
        text = f"{shorten(one_line(sentences(question)[-1]), 150)} {text}"
    if subject is None and (is_others or is_project):
        looks_back = is_others or bool(_PRONOUN.match(text))
        subject = _last_subject(span, tags, said.earlier if looks_back else ())
        if subject and not holds(text, subject.text):
            text = f"{subject.text}{'：' if is_mostly_chinese(text) else ': '}{text}"
    who, relation, value = _triple(span, tags, subject if is_others or is_project else None)
    is_users = not (is_others or is_project or span.label == "alias")
    # A stay is not a home, so it takes no key, and no place in the profile.
    has_key = is_users and span.label in KEYS and "passing" not in span.flags
    is_doubtful = holds_one_value(span.label) and span.confidence < _SURE_KEY and "answer" not in span.flags
    return Statement(
        text=text,
        quote=span.text,
        kind="fact" if is_others and span.label not in ("plan", "event") else _KINDS.get(span.label, "fact"),
        key=span.label if has_key and not is_doubtful else "",
        subject=USER if is_users else who,
        relation=relation,
        object=value,
        confidence=HEDGED if "maybe" in span.flags else round(0.6 + 0.3 * span.confidence, 2),
    )


def _last_subject(span: Stretch, tags: Tags, earlier: Sequence[Said]) -> Stretch | None:
    if before := [subject for subject in tags.subjects if subject.end <= span.start]:
        return before[-1]
    for turn in [turn for turn in reversed(earlier) if turn.role == "user"][:_TURNS_BACK]:
        found = tag(own_words(turn.text))
        if people := found.subjects or [name for name in found.names if name.label == "person"]:
            return replace(people[-1], start=-1, end=-1)
    return None


def _triple(span: Stretch, tags: Tags, subject: Stretch | None) -> tuple[str, str, str]:
    """Returns the subject, the user's words for the relation, and the object."""
    names = list(filter(span.holds, tags.names))
    if span.label == "alias" and len(names) >= 2:
        return names[0].text, ALIAS, names[1].text
    if subject is None and names and names[0].start == span.start and len(names) > 1:
        subject = names[0]
    if subject:
        subject = next(filter(subject.holds, tags.names), subject)
    start = max(subject.end, span.start) if subject else span.start
    value = next((each for each in _values(span, tags) if each.start >= start), None)
    between = span.text[start - span.start : value.start - span.start] if value else ""
    return (
        _POSSESSIVE.sub("", subject.text) if subject else "",
        _SPEAKER.sub("", between).strip(" ,，:："),
        value.text if value else "",
    )


def _values(span: Stretch, tags: Tags) -> Iterator[Stretch]:
    for value in filter(span.holds, tags.values):
        yield next(filter(value.holds, tags.names), value)
    yield from filter(span.holds, [*tags.names, *tags.subjects])


def _dates(span: Stretch, said_at: datetime) -> tuple[date | None, date | None]:
    """Returns the day that it takes place, and the last day of a passing state."""
    is_passing = "passing" in span.flags and "ended" not in span.flags
    if not is_passing and (span.label in _TIMELESS or mentions("habit", span.text)):
        return None, None
    is_past = span.label == "event" or "ended" in span.flags or mentions("past", span.text)
    period = find_period(
        span.text, said_at, ahead=span.label in ("plan", "project") or is_passing or not is_past
    )
    day = period.start.date() if period else None
    if not is_passing:
        return day, None
    lasts = find_duration(span.text)
    if period and period.end > said_at:
        end = max(period.end, period.start + (lasts or DAY))
    else:
        end = said_at + (lasts or PASSING)
    return day, (end - DAY).date()
