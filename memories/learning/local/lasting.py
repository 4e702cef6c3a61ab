"""Whether a clause is worth keeping. The less a message is about its writer, the more a clause must show."""

from enum import IntEnum

from memories.language.statements import USER
from memories.learning.local.clauses import Clause
from memories.learning.local.language import MAX_CLAUSE, Language, languages
from memories.learning.local.reading import Reading

SHORT_MESSAGE = 120
LONG_MESSAGE = 1000


class Setting(IntEnum):
    CHAT = 0
    ACCOUNT = 1
    REQUEST = 2
    DOCUMENT = 3


def find_setting(text: str, own: str, clauses: list[Clause]) -> Setting:
    if len(text) > LONG_MESSAGE:
        return Setting.DOCUMENT
    hands_over = len(own.rstrip()) < len(text.rstrip())
    short = len(text) <= SHORT_MESSAGE
    if hands_over or any(_is_request(own, clause, short) for clause in clauses):
        return Setting.REQUEST
    if short:
        return Setting.CHAT
    return (
        Setting.REQUEST
        if any(language["reacts"].search(own) for language in languages())
        else Setting.ACCOUNT
    )


def is_lasting(reading: Reading, plain: str, language: Language, setting: Setting, *, dated: bool) -> bool:
    if reading.certain:
        # In a long text, orders and the relations of strangers are more likely the text's than the user's.
        own = bool(reading.predicate) or (reading.subject == USER and not reading.key.startswith("style."))
        return setting < Setting.DOCUMENT or own
    if setting == Setting.DOCUMENT or language["impersonal"].match(plain):
        return False
    if setting == Setting.CHAT and language["belongings"].search(plain):
        return not language["too_thin"].match(reading.predicate)
    if _is_empty(reading, plain, language):
        return False
    if setting == Setting.REQUEST and language["about_the_reply"].match(reading.predicate):
        return False
    if reading.subject != USER:
        return setting < Setting.REQUEST or bool(language["personal"].search(plain))
    return bool(reading.relation) or _tells_of_user(reading, plain, language, setting, dated)


def _is_empty(reading: Reading, plain: str, language: Language) -> bool:
    """Out of its conversation, it would mean nothing."""
    return bool(
        language["points_away"].search(plain)
        or language["too_thin"].match(reading.predicate)
        or language["task_thing"].match(reading.subject)
    )


def _tells_of_user(reading: Reading, plain: str, language: Language, setting: Setting, dated: bool) -> bool:
    """For a first-person clause that no rule knows."""
    if language["chatter"].match(reading.predicate) or (reading.indirect and setting > Setting.CHAT):
        return False
    if language["wish"].match(reading.predicate):
        return dated or (setting == Setting.CHAT and bool(language["life_wish"].match(reading.predicate)))
    return setting < Setting.REQUEST or bool(language["personal"].search(plain))


def _is_request(own: str, clause: Clause, short: bool) -> bool:
    words = own[clause.start : clause.end][:MAX_CLAUSE]
    if clause.asks:
        return not (short and clause.language["asks_back"].match(words))
    return bool(clause.language["task"].match(words))
