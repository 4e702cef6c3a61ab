"""Computes an estimate of tokens that errs high.

No one tokenizer fits every provider, and tiktoken would download its tables. The usual "four characters
a token" undercounts Chinese fourfold, and digits and symbols too, so each has its own weight.
"""

import math
import re

# What a chat template spends on a message's role and delimiters.
MESSAGE_OVERHEAD = 4
_LETTERS = re.compile(r"[A-Za-z]+")
_DIGITS = re.compile(r"[0-9]+")
_WIDE_WEIGHT = 1.3


def count_tokens(text: str) -> int:
    words, numbers = _LETTERS.findall(text), _DIGITS.findall(text)
    narrow = len(text.encode("ascii", "ignore"))
    symbols = narrow - sum(map(len, words)) - sum(map(len, numbers)) - text.count(" ")
    estimate = (
        sum((len(word) + 4) // 5 for word in words)
        + sum((len(number) + 1) // 2 for number in numbers)
        + symbols
        + (len(text) - narrow) * _WIDE_WEIGHT
    )
    return math.ceil(max(estimate, len(text) / 4))


def clip(text: str, tokens: int) -> str:
    """Returns the start of the text, within that many tokens."""
    if len(text) <= tokens * 4 and count_tokens(text) <= tokens:
        return text
    text = text[: max(tokens, 0) * 4]
    while text and (cost := count_tokens(text + "…")) > tokens:
        text = text[: min(len(text) - 1, len(text) * tokens // cost)]
    return text.rstrip() + "…" if text else ""
