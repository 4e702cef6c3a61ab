"""Restores the subject or object that a clause leaves to the one before it."""

from dataclasses import dataclass

from memories.learning.local.clauses import Clause
from memories.learning.local.language import MAX_CLAUSE, straighten
from memories.learning.local.reading import Reading


@dataclass
class Antecedents:
    """What the clause before offers. Nothing older is used: a wrong guess would be a false memory."""

    subject: str = ""
    person: str = ""
    object: str = ""
    denied: str = ""
    introduced: bool = False

    def complete(self, words: str, clause: Clause) -> str:
        language, head = clause.language, straighten(words[:MAX_CLAUSE])
        if self.subject and clause.continues and language["lacks_subject"].match(head):
            return self.subject + language.joiner + words
        if self.introduced and clause.continues and language["lacks_copula"].match(head):
            return language.speaker + language.joiner + language.sources["copula"] + words
        if self.person and (pronoun := language["pronoun"].match(head)):
            possessive = language.sources["possessive"] if pronoun["owns"] else ""
            return self.person + possessive + words[pronoun.end() :]
        if self.object and (bare := language["lacks_object"].match(head)):
            kept = words[: bare.end("keep")]
            # 我爱吃 and 吃鱼 share their verb.
            return kept + self.object.removeprefix(kept[-1])
        if self.denied and clause.continues and language["affirms"].fullmatch(head):
            return words + language.joiner + self.denied
        return words

    def note(self, words: str, reading: Reading | None, clause: Clause) -> None:
        language, head = clause.language, straighten(words[:MAX_CLAUSE])
        self.introduced = bool(language["introduces"].match(head))
        denial = language["denies"].search(head)
        self.denied = denial["action"] if denial else ""
        if clause.asks or clause.supposes:
            offer = language["offers_object"].match(head)
            self.subject, self.person, self.object = "", "", offer["object"] if offer else ""
            return
        subject = language["carried"].match(head) if reading else None
        # In "I think cats are cute and have soft fur", the second verb is not the speaker's.
        vague = reading.predicate if reading and not reading.relation else ""
        reports = language["chatter"].match(vague) or language["wish"].match(vague)
        people = [
            found["name"] or language.sources["my"] + found["kin"]
            for found in language["mentions_kin"].finditer(head)
        ]
        self.subject = subject["subject"] if subject and not reports else ""
        self.person = people[0] if len(people) == 1 else ""
        self.object = reading.object if reading and reading.kind == "preference" else ""
