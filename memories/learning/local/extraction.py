"""Finds the lasting statements in a message, in the user's own words.

A statement's quote is a slice of the message that covers its clause and no other. Its text differs from the
quote only by a subject or object that the user left out and had just said.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from memories.language.statements import MAX_TEXT, Statement
from memories.learning.local.clauses import split_clauses
from memories.learning.local.commands import parse_command
from memories.learning.local.ellipsis import Antecedents
from memories.learning.local.language import Language, language_of, straighten
from memories.learning.local.lasting import Setting, find_setting, is_lasting
from memories.learning.local.reading import Reading, read_clause
from memories.learning.local.speech import HIDDEN, own_words
from memories.learning.local.timing import place_in_time

CERTAIN, LIKELY = 0.85, 0.65
# Even before a document, the first words are the user's.
PREFACE = 100


def extract_statements(text: str, said_at: datetime) -> list[Statement]:
    if (command := parse_command(text)) and command.verb == "forget":
        return []
    found: dict[str, Statement] = {}
    for statement in _find_statements(text, said_at):
        found.setdefault(statement.text.casefold(), statement)
    return list(found.values())


def describe(text: str, said_at: datetime) -> Statement:
    clauses = list(split_clauses(straighten(text)))
    language = language_of(text)
    if len(clauses) != 1:
        # A key would let one new fact retire all that this text says.
        dated = place_in_time(Statement(text), language, said_at)
        return Statement(text, kind=dated.kind, occurred_at=dated.occurred_at)
    clause = clauses[0]
    if clause.asks or clause.supposes:
        return Statement(text)
    words = text[clause.start : clause.end]
    reading = read_clause(supply_speaker(words, language), language) or Reading("")
    statement = place_in_time(_build(text, "", reading), language, said_at)
    return replace(statement, expires_at=None, confidence=Statement.confidence)


def supply_speaker(words: str, language: Language) -> str:
    """Notes and imports leave the person out or call them "User": "Lives in Porto"."""
    if found := language["note_subject"].match(words):
        return language.speaker + language.joiner + words[found.end() :]
    return words


def _find_statements(text: str, said_at: datetime) -> Iterator[Statement]:
    own = own_words(text)
    clauses = list(split_clauses(own))
    setting = find_setting(text, own, clauses)
    antecedents = Antecedents()
    for clause in clauses:
        language, quote = clause.language, text[clause.start : clause.end]
        if clause.asks or clause.supposes:
            antecedents.note(quote, None, clause)
            continue
        words = antecedents.complete(quote, clause)
        visible = antecedents.complete(own[clause.start : clause.end], clause)
        implied = language.speaker + language.joiner if language["implies_me"].match(visible) else ""
        reading = read_clause(implied + words, language)
        antecedents.note(words, reading, clause)
        if not reading or (HIDDEN in visible and not _stands_without_quotation(implied + visible, language)):
            continue
        statement = place_in_time(_build(_condense(words), quote, reading), language, said_at)
        here = min(setting, Setting.REQUEST) if clause.start < PREFACE else setting
        if is_lasting(reading, language.plain(visible), language, here, dated=bool(statement.occurred_at)):
            yield statement


def _stands_without_quotation(visible: str, language: Language) -> bool:
    reading = read_clause(visible, language)
    return bool(reading and not reading.indirect)


def _build(text: str, quote: str, reading: Reading) -> Statement:
    return Statement(
        text=text,
        quote=quote,
        kind=reading.kind,
        key=reading.key,
        subject=reading.subject,
        relation=reading.relation,
        object=reading.object,
        confidence=CERTAIN if reading.certain else LIKELY,
    )


def _condense(words: str) -> str:
    """A clause makes its point first, so a long one is cut at its last pause that fits."""
    words = " ".join(words.split())
    if len(words) <= MAX_TEXT:
        return words
    head = words[: MAX_TEXT - 1]
    pauses = [place for marks in (",，、", " ") if (place := max(map(head.rfind, marks))) > MAX_TEXT // 2]
    return (head[: pauses[0]] if pauses else head) + "…"
