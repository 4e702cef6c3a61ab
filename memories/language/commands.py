"""Defines what a user can tell the memory to do, and the set phrases that say it."""

from dataclasses import dataclass
from typing import Literal

from memories.language.patterns import languages, mentions, straighten

# "private" is "don't remember this".
Verb = Literal["remember", "forget", "share", "private"]
# "Remember this everywhere" is a share, so that is tried first.
_PHRASED: tuple[Verb, ...] = ("share", "forget", "remember")
# A longer message is more likely a pasted page, whose orders are not the user's.
MAX_COMMAND = 600


@dataclass(frozen=True)
class Command:
    verb: Verb
    rest: str = ""


def parse_command(text: str) -> Command | None:
    text = text.strip()
    if mentions("private", text[:MAX_COMMAND]):
        return Command("private")
    if len(text) > MAX_COMMAND:
        return None
    line = straighten(text).replace("\n", " ")
    for verb in _PHRASED:
        for language in languages():
            if found := language[verb].fullmatch(line) or language[f"{verb}_after"].fullmatch(line):
                if verb == "remember" and language["reminisces"].match(line):
                    return None
                return Command(verb, text[found.start("rest") : found.end("rest")].strip(" \n.。!！?？"))
    return None
