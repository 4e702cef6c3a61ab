"""A statement boiled down for comparison: its words, without those that change nothing, and its sign."""

from dataclasses import dataclass

from memories.language.terms import terms
from memories.learning.local.clauses import Clause, split_clauses
from memories.learning.local.ellipsis import Antecedents
from memories.learning.local.extraction import supply_speaker
from memories.learning.local.language import MAX_CLAUSE, Language, straighten
from memories.learning.local.reading import Reading, read_clause


@dataclass(frozen=True)
class Claim:
    plain: str
    language: Language
    reading: Reading | None
    words: tuple[str, ...]
    denied: bool
    # The words that name the matter in hand, whatever is said of it.
    topic: frozenset[str]
    # It says that something has changed: "not any more".
    changed: bool
    # It is a wish, a guess, a question or a thing of the past, so no plain fact can clash with it.
    hedged: bool
    asks: bool


def list_claims(text: str) -> list[Claim]:
    text = straighten(text[:MAX_CLAUSE])
    antecedents = Antecedents()
    claims = []
    for clause in split_clauses(text):
        words = supply_speaker(antecedents.complete(text[clause.start : clause.end], clause), clause.language)
        reading = read_clause(words, clause.language)
        antecedents.note(words, reading, clause)
        claims.append(_make_claim(words, reading, clause))
    return claims


def boil_down(plain: str, language: Language) -> list[str]:
    plain = plain.casefold()
    for pattern, word in language.synonyms:
        plain = pattern.sub(word, plain)
    tokens = language["token"].findall(language["weightless"].sub(" ", plain))
    # Keyword search drops words such as "before" and "she", which matter here; only its stems are wanted.
    return [(terms(token) or [token])[0] if token.isalpha() else token for token in tokens]


def _make_claim(words: str, reading: Reading | None, clause: Clause) -> Claim:
    language = clause.language
    plain = language.plain(words)
    tokens = boil_down(plain, language)
    negation = language.sources["negation"]
    subject = set(boil_down(reading.subject, language)) if reading and reading.predicate else set()
    return Claim(
        plain=plain,
        language=language,
        reading=reading,
        words=tuple(token for token in tokens if token != negation),
        denied=tokens.count(negation) % 2 == 1,
        topic=frozenset(token for token in tokens if _names_matter(token, language)) - subject,
        changed=bool(language["changed"].search(words)),
        asks=clause.asks,
        hedged=clause.asks or clause.supposes or bool(language["hedged"].search(plain)),
    )


def _names_matter(token: str, language: Language) -> bool:
    if token == language.sources["negation"] or language["light"].fullmatch(token):
        return False
    return bool(terms(token)) and not language["averse"].fullmatch(token)
