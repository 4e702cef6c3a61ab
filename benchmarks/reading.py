"""What it costs the local model to read a message, against embedding the same message."""

from pathlib import Path

from benchmarks.everyday_sets import read_messages
from benchmarks.harness import print_table
from benchmarks.timing import time_in_turn
from memories.providers.embedding import embed_texts
from memories.providers.local.tagging import tag

# As long as the part of the turn before that the model reads.
_REPLY = (
    "Here is a plan for the week, with a shorter session on the days when you have less time. "
    "Tell me if anything does not suit you, and I will change it."
)


def run(data: Path) -> None:
    texts = [message.text for messages in read_messages(data).values() for message in messages]
    calls = {"A first message": tag, "With a turn before it": lambda text: tag(text, _REPLY)}
    times = time_in_turn({"embed": lambda text: embed_texts([text]), **calls}, texts)
    print_table(
        ("Reading", "Median, ms", "Embedding, ms", "Ratio"),
        ((name, times[name] * 1000, times["embed"] * 1000, times[name] / times["embed"]) for name in calls),
    )
