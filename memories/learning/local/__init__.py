"""Learning without a chat model: pure functions over the patterns in en.toml and zh.toml."""

from memories.learning.local.commands import Command, parse_command
from memories.learning.local.cues import (
    asks_what_is_known,
    find_asked_keys,
    is_important,
    is_question,
    is_small_talk,
    looks_like_fact,
)
from memories.learning.local.disputes import judge_closely
from memories.learning.local.extraction import describe, extract_statements
from memories.learning.local.judging import Verdict, judge
from memories.learning.local.keys import KEYS, PROFILE_KEYS, holds_one_value
from memories.learning.local.names import Name, find_names, name_kind

__all__ = [
    "KEYS",
    "PROFILE_KEYS",
    "Command",
    "Name",
    "Verdict",
    "asks_what_is_known",
    "describe",
    "extract_statements",
    "find_asked_keys",
    "find_names",
    "holds_one_value",
    "is_important",
    "is_question",
    "is_small_talk",
    "judge",
    "judge_closely",
    "looks_like_fact",
    "name_kind",
    "parse_command",
]
