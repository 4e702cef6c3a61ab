"""Sentences in which people say that something about them has ended or changed.

"I sold the car" may be no lasting fact to keep, and yet it disputes one. The audit reads these.
"""

import re

from memories.language.statements import MAX_TEXT
from memories.language.text import sentences
from memories.learning import local

_CHANGE = re.compile(
    r"^\W*(?:\w+,? ){0,2}(?:I|we|my)\b.{0,80}?\b(?:no longer|any ?more|used to|quit|stopped|gave up|given up|sold|left|"
    r"moved|switched|dropped|lost|died|passed away|broke up|divorced|retired)\b"
    r"|^\W*(?:其实|现在|后来)?我.{0,30}?(?:不再|戒|辞|离职|搬|换|卖|改|分手|离婚|退休|去世|不.{1,12}了)",
    re.IGNORECASE,
)
_NOT_A_CLAIM = re.compile(
    r"\b(?:if|would|could|might|wish|suppose|imagine)\b|'d\b|如果|要是|假如|假设|[\"“「]", re.I
)
# Past this, a message is pasted material, and its "I" is someone else.
_MAX_MESSAGE = 1000


def changes_in(text: str) -> list[str]:
    if len(text) > _MAX_MESSAGE:
        return []
    found = [sentence.strip() for sentence in sentences(text) if _CHANGE.search(sentence.strip())]
    return [
        each
        for each in found
        if len(each) <= MAX_TEXT and not (_NOT_A_CLAIM.search(each) or local.is_question(each))
    ]
