"""Changes of mind, from the two messages to what becomes of the first one's memory."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.datasets import DatasetTurn
from benchmarks.everyday_sets import Change, read_changes, says
from benchmarks.harness import new_access, print_table, store_conversations, work
from memories.learning.audit import start_audit
from memories.models import Conflict, Job, Memory


def run(data: Path) -> None:
    print_table(
        (
            "Language",
            "Changes",
            "Updated",
            "Updated or asked",
            "Never learned",
            "Still true",
            "Retired",
            "Asked",
        ),
        ((language, *measure(changes)) for language, changes in read_changes(data).items()),
    )


def measure(changes: Sequence[Change]) -> tuple[int | float, ...]:
    changed, true = (
        Counter(follow(each) for each in changes if each.changed == kind) for kind in (True, False)
    )
    followed = changed["retired"], changed["retired"] + changed["asked"], changed["missed"]
    return (
        *(changed.total(), *(count / max(changed.total(), 1) for count in followed)),
        *(true.total(), *(true[outcome] / max(true.total(), 1) for outcome in ("retired", "asked"))),
    )


def follow(change: Change) -> str:
    access = new_access()
    for text, hours in ((change.first, 30), (change.later, 1)):
        store_conversations(access, [[DatasetTurn("user", text, datetime.now(UTC) - timedelta(hours=hours))]])
        work(access, Job.Kind.LEARN, Job.Kind.RECONCILE, may_fail=True)
    start_audit(access)
    work(access, Job.Kind.AUDIT, may_fail=True)
    memories = Memory.objects.filter(vault=access.vault, sources__message__content=change.first)
    first = [memory for memory in memories if says(memory.text, change.words)]
    if not first:
        return "missed"
    if any(memory.superseded_reason == Memory.Reason.UPDATE for memory in first):
        return "retired"
    return "asked" if Conflict.objects.filter(older__in=first).exists() else "kept"
