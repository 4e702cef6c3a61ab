"""Whole months of one person's chat, then questions: does the context hold the answer, and nothing stale?"""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.datasets import DatasetTurn
from benchmarks.everyday_sets import read_months, says
from benchmarks.harness import new_access, print_table, store_conversations, work
from memories.learning.audit import start_audit
from memories.recall.context import build_context
from memories.vaults.access import Access


def run(data: Path) -> None:
    rows = {name: measure(month) for name, month in read_months(data).items()}
    rows["All"] = [outcome for outcomes in rows.values() for outcome in outcomes]
    print_table(
        ("Month", "Questions", "Holds the answer", "Nothing stale", "Both"),
        (
            (name, len(row), *(sum(column) / len(row) for column in zip(*row, strict=True)))
            for name, row in rows.items()
        ),
    )


def measure(month: dict[str, Any]) -> list[tuple[bool, bool, bool]]:
    access = live(month["conversations"])
    return [judge(access, question) for question in month["questions"]]


def live(conversations: list[dict[str, Any]]) -> Access:
    access, last_day = new_access(), max(each["day"] for each in conversations)
    for number, conversation in enumerate(conversations):
        at = datetime.now(UTC) - timedelta(days=last_day + 1 - conversation["day"], minutes=-number)
        turns = [
            DatasetTurn("user", text, at + timedelta(seconds=n))
            for n, text in enumerate(conversation["messages"])
        ]
        store_conversations(access, [turns])
        work(access, may_fail=True)
    start_audit(access)
    work(access, may_fail=True)
    return access


def judge(access: Access, question: dict[str, Any]) -> tuple[bool, bool, bool]:
    lines = build_context(access, question["ask"]).lines
    answered = any(says(line.text, words) for line in lines for words in question["answer"])
    unmarked = [line.text for line in lines if "disputed" not in line.label]
    fresh = not any(says(text, words) for text in unmarked for words in question["stale"])
    return answered, fresh, answered and fresh
