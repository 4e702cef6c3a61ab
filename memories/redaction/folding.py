"""Makes one spelling for the detectors to read. Folding keeps the length, so positions hold for the original."""

import re

from memories.redaction.types import CONTACT_TYPES, SECRET_TYPES, placeholder

# Stands where a placeholder does, so that the word in "[PHONE]" is never read as a cue.
BLANK = "\ufffc"

# Chinese clause marks stay as they are: unlike their ASCII twins, they always end a password.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；！？"}
_TO_ASCII |= dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f\u3000\u200b\u200c\u200d\u2060\ufeff"), ord(" "))
_TO_ASCII |= dict.fromkeys(map(ord, "\u00ad\u2010\u2011\u2012\u2013\u2014\u2212"), ord("-"))
_TO_ASCII |= {zero + digit: ord("0") + digit for zero in (0x660, 0x6F0, 0x966) for digit in range(10)}
_FOLDABLE = re.compile(f"[{''.join(map(chr, _TO_ASCII))}]+")

_TO_DIGITS = str.maketrans("零〇一幺二三四五六七八九", "001123456789")
_SPELLED_DIGITS = re.compile("[零〇一幺二三四五六七八九]{7,}")

PLACEHOLDER = re.compile("|".join(re.escape(placeholder(type)) for type in SECRET_TYPES + CONTACT_TYPES))


def fold(text: str) -> str:
    if "[" in text:
        text = PLACEHOLDER.sub(lambda found: BLANK * len(found[0]), text)
    if text.isascii():
        return text
    text = _FOLDABLE.sub(lambda found: found[0].translate(_TO_ASCII), text)
    return _SPELLED_DIGITS.sub(lambda found: found[0].translate(_TO_DIGITS), text)
