"""Everyday messages: the facts that are kept, the junk that is made, and the names that are found."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.datasets import DatasetTurn
from benchmarks.everyday_sets import Labelled, read_messages, says
from benchmarks.harness import new_access, print_table, store_conversations, work
from memories.models import Job, Memory, Mention


def run(data: Path) -> None:
    print_table(
        ("Language", "Facts", "Kept", "With nothing", "Junk", "Names", "Found", "Right", "Failed"),
        ((language, *measure(messages)) for language, messages in read_messages(data).items()),
    )


def measure(messages: Sequence[Labelled]) -> tuple[int | float, ...]:
    count = Counter[str]()
    for message in messages:
        access = new_access()
        store_conversations(access, [[DatasetTurn("user", message.text, datetime.now(UTC))]])
        # A weak chat model may fail on a message, which then counts as giving no memory.
        count["failed"] += not work(access, Job.Kind.INDEX, Job.Kind.NAME, Job.Kind.LEARN, may_fail=True)
        texts = list(Memory.objects.filter(vault=access.vault).values_list("text", flat=True))
        count["facts"] += len(message.facts)
        count["kept"] += sum(any(says(text, fact) for text in texts) for fact in message.facts)
        count["empty"] += not message.facts
        count["junk"] += bool(texts and not message.facts)
        mentions = Mention.objects.filter(vault=access.vault).exclude(kind=Mention.Kind.THING)
        found = {name.casefold() for name in mentions.values_list("name", flat=True)}
        count["names"] += len(message.names)
        count["found"] += len(found)
        count["right"] += len(found & {name.casefold() for name in message.names})

    def share(part: str, whole: str) -> float:
        return count[part] / max(count[whole], 1)

    return (
        *(count["facts"], share("kept", "facts"), count["empty"], share("junk", "empty")),
        *(count["names"], share("right", "names"), share("right", "found"), count["failed"]),
    )
