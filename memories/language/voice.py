"""Tells, by markup alone, the parts of a user's turn that the user did not write."""

import re
from collections.abc import Callable

_OPENING = re.compile(r"<([A-Za-z][\w:-]{0,60})(?:\s[^<>]{0,300})?>")
# What clients call the blocks that they add to a turn.
_INJECTED = re.compile(r"memor|remind|system|context|recall|retriev|environment|profile|additional|info$")
# Some clients wrap the user's own words as well, and people format theirs.
_OWN = re.compile(
    r"(?:user|human)(?:[_-]?(?:message|query|input|request|prompt))?|task|query|question|message|feedback|answer"
    r"|[abiup]|em|strong|span|div|li|ul|ol|br"
)
_LISTED = re.compile(
    r"^[#*\[【 ]{0,6}(?:(?:relevant|retrieved|recalled|user|known|saved|stored) (?:user )?(?:memor(?:y|ies)|context)"
    r"|from memory|(?:相关|用户|检索到的|历史)记忆|来自记忆|记忆中)[^\n]{0,30}\n"
    r"(?:[ \t]{0,8}\n|[ \t]{0,8}(?:[-*•]|\d{1,3}\.) [^\n]*\n?)+",
    re.IGNORECASE | re.MULTILINE,
)
# A line of one of our own prompts or replies, pasted back.
_RECALLED = re.compile(
    r'^(?:- \d{4}-\d\d-\d\d [^"\n]{0,120}".*"|[-*• ]{0,4}“.*” \(\d{4}-\d\d-\d\d[^\n]{0,40}\))[ \t]{0,8}$',
    re.MULTILINE,
)
_FENCED = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)|^[ \t]{0,8}>[^\n]*", re.DOTALL | re.MULTILINE)


def without_injected(text: str) -> str:
    """Leaves out the memories and reminders that a client added, and recalled text that was pasted back."""
    rest = _RECALLED.sub("", _LISTED.sub("", _without_blocks(text, lambda tag: bool(_INJECTED.search(tag)))))
    return text if rest == text else rest.strip()


def own_words(text: str) -> str:
    """Also leaves out tagged documents, fenced code and quoted lines."""
    text = _without_blocks(without_injected(text), lambda tag: not _OWN.fullmatch(tag))
    for tag in {found[1] for found in _OPENING.finditer(text) if _OWN.fullmatch(found[1].lower())}:
        text = text.replace(f"<{tag}>", "").replace(f"</{tag}>", "")
    return _FENCED.sub("\n", text).strip()


def _without_blocks(text: str, is_unwanted: Callable[[str], bool]) -> str:
    # The last closing of each tag is found up front, so that many unclosed openings cost one pass.
    last_closing = {found[1]: found.start() for found in re.finditer(r"</([\w:-]{1,61})>", text)}
    kept, position = [], 0
    for opening in _OPENING.finditer(text):
        tag = opening[1]
        if (
            opening.start() >= position
            and last_closing.get(tag, 0) >= opening.end()
            and is_unwanted(tag.lower())
        ):
            kept.append(text[position : opening.start()])
            position = text.index(f"</{tag}>", opening.end()) + len(tag) + 3
    return "\n".join([*kept, text[position:]])
