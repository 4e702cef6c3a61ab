"""What is learned from chat: how many personal facts are kept, and how much is made of task requests."""

import csv
import gzip
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.datasets import DatasetTurn
from benchmarks.harness import new_access, print_table, store_conversations, work
from memories.models import Job, Memory

SAID_AT = datetime(2025, 3, 10, 12, tzinfo=UTC)
TASK_CHATS = ("sharegpt", "ultrachat")


def run(data: Path) -> None:
    facts = read_persona_facts(data)
    kept = sum(
        any(fact in text.lower() for text in learn([DatasetTurn("user", sentence, SAID_AT)]))
        for sentence, fact in facts
    )
    print_table(("Set", "Facts", "Kept"), [("Dialogue NLI personas", len(facts), kept / len(facts))])
    sets = {"LongMemEval task requests": read_task_chats(data), "MemoryBank chat": read_memorybank(data)}
    print_table(
        ("Set", "User turns", "Memories a turn"),
        ((name, *measure_yield(chats)) for name, chats in sets.items()),
    )


def learn(turns: Sequence[DatasetTurn]) -> list[str]:
    """Every memory, superseded ones too, that one conversation leaves in an empty vault."""
    access = new_access()
    store_conversations(access, [turns])
    work(access, Job.Kind.LEARN)
    return list(Memory.objects.filter(vault=access.vault).values_list("text", flat=True))


def measure_yield(chats: list[list[DatasetTurn]]) -> tuple[int, float]:
    turns = sum(turn.role == "user" for chat in chats for turn in chat)
    return turns, sum(len(learn(chat)) for chat in chats) / turns


def read_persona_facts(data: Path) -> list[tuple[str, str]]:
    """Sentences with the labelled fact that each holds word for word."""
    with (data / "persona_triples.csv").open(encoding="utf-8", newline="") as file:
        rows = [(row["ground_sentence"], row["ground_tail"].lower()) for row in csv.DictReader(file)]
    return [(sentence, fact) for sentence, fact in rows if fact in sentence.lower()]


def read_task_chats(data: Path) -> list[list[DatasetTurn]]:
    chats = {
        name: [
            DatasetTurn(turn["role"], turn["content"], SAID_AT) for turn in turns if turn["content"].strip()
        ]
        for sample in json.loads(gzip.decompress((data / "longmemeval_s.json.gz").read_bytes()))
        for name, turns in zip(sample["haystack_session_ids"], sample["haystack_sessions"], strict=True)
        if name.startswith(TASK_CHATS)
    }
    return [chat for chat in chats.values() if chat]


def read_memorybank(data: Path) -> list[list[DatasetTurn]]:
    people = json.loads((data / "memorybank_zh.json").read_bytes()).values()
    return [
        [
            DatasetTurn(role, exchange[field], SAID_AT)
            for exchange in day
            for role, field in (("user", "query"), ("assistant", "response"))
        ]
        for person in people
        for day in person["history"].values()
    ]
