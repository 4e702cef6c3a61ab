"""Computes the words that keyword search matches: English stems, and Chinese characters alone and in pairs."""

import re
import threading
import unicodedata
from itertools import pairwise

import Stemmer  # type: ignore[import-not-found]

from memories.language.vocabulary import BASE_FORMS, CHINESE_STOP_CHARACTERS, STOP_WORDS

# Han, kana and hangul: scripts in which spaces do not mark the words.
UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
_TOKEN = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+(?:\+\+|#)?)")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_CLITIC = re.compile(r"(?<=[a-z])'(?:s|m|d|t|re|ve|ll)\b")
_ACCENT = re.compile("[\u0300-\u036f]")
_local = threading.local()


def terms(text: str) -> list[str]:
    """Returns them in order of appearance, with repeats."""
    found: list[str] = []
    text = _fold(text)
    for match in _TOKEN.finditer(text):
        run, word = match.groups()
        if run:
            found += [character for character in run if character not in CHINESE_STOP_CHARACTERS]
            found += [a + b for a, b in pairwise(run) if not {a, b} <= CHINESE_STOP_CHARACTERS]
        # Set in Chinese, what looks like a stop word is a name: A项目, 做IT.
        elif word not in STOP_WORDS or _UNSPACED.search(text, max(match.start() - 1, 0), match.end() + 1):
            found.append(_stem(BASE_FORMS.get(word, word)))
    return found


def is_unspaced(term: str) -> bool:
    return bool(_UNSPACED.match(term))


def _fold(text: str) -> str:
    if not text.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).replace("’", "'")
    return _CLITIC.sub("", text.casefold().replace("won't", "will"))


def _stem(word: str) -> str:
    # A stemmer must not be shared between threads. Its cache is off, so that no word lingers in it.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    stem: str = _local.stemmer.stemWord(word)
    return stem
