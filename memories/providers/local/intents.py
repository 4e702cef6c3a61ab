"""Finds what a message asks of the memory. The local model reads this with either provider."""

from dataclasses import dataclass

from memories.errors import ProviderError
from memories.language.commands import MAX_COMMAND, Command, parse_command
from memories.language.voice import own_words
from memories.providers.base import Said
from memories.providers.local.reading import COMMAND_TOPICS, tags_of
from memories.providers.local.tagging import Stretch, Tags, try_tagging

# Taking a request for a command would leave it unanswered or unlearned, so the model must be surer than of a fact.
_SURE = 0.8


@dataclass(frozen=True)
class Intent:
    command: Command | None = None
    holds_fact: bool = False

    @property
    def verb(self) -> str:
        return self.command.verb if self.command else ""


def read_intent(text: str) -> Intent:
    """Runs while a request waits, so of a long message it reads only the two ends."""
    own = own_words(text)
    ends = own if len(own) <= MAX_COMMAND else f"{own[: MAX_COMMAND // 2]}\n{own[-MAX_COMMAND // 2 :]}"
    return _intent(own, try_tagging(ends))


def intent_of(said: Said) -> Intent:
    """Does the same for a message that is being learned, from the reading that learning uses."""
    try:
        return _intent(own_words(said.text), tags_of(said))
    except ProviderError:
        return _intent(own_words(said.text), Tags())


def _intent(own: str, tags: Tags) -> Intent:
    # Of two spans with one label, the longer is the order.
    spans = sorted(tags.spans, key=lambda span: len(span.text))
    orders = {span.label: span for span in spans if span.label in COMMAND_TOPICS and span.confidence >= _SURE}
    holds_fact = any(span.label not in COMMAND_TOPICS for span in tags.spans)
    return Intent(_command(own, orders), holds_fact)


def _command(own: str, orders: dict[str, Stretch]) -> Command | None:
    phrased = parse_command(own)
    if "private" in orders and not (phrased and phrased.verb != "remember"):
        return Command("private")
    if phrased or len(own) > MAX_COMMAND:
        return phrased
    if span := orders.get("forget"):
        return Command("forget", span.text)
    if span := orders.get("remember"):
        rest = max(own[: span.start], own[span.end :], key=len)
        return Command("remember", rest.strip(" \n,，:：.。!！?？"))
    return None
