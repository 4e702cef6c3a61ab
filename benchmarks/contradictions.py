"""The contradiction audit: how many contradictions it finds, and how often it troubles true memories."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import new_access, print_table, work
from memories.language.statements import MAX_TEXT
from memories.learning.audit import start_audit
from memories.models import Conflict, Job, Memory
from memories.writing.editing import add_memory

COMPATIBLE = Path(__file__).with_name("compatible_memories.txt")


class Pair(NamedTuple):
    older: str
    newer: str
    contradicts: bool


class Outcome(NamedTuple):
    conflicts: int
    # By an update. A repeat that is merged into its twin is not counted.
    superseded: int


def run(data: Path) -> None:
    sets = {"DECODE": read_decode(data), "CDConv": read_cdconv(data)}
    print_table(
        ("Set", "Contradictions", "Caught", "Consistent pairs", "Flagged", "Superseded"),
        ((name, *measure(pairs)) for name, pairs in sets.items()),
    )
    print_table(
        ("Compatible vault", "Memories", "Conflicts", "Superseded"),
        ((name, len(texts), *audit(texts)) for name, texts in read_compatible().items()),
    )


def audit(texts: Iterable[str]) -> Outcome:
    access = new_access()
    for text in texts:
        add_memory(access, text[:MAX_TEXT])
    start_audit(access)
    work(access, Job.Kind.RECONCILE, Job.Kind.AUDIT)
    return Outcome(
        Conflict.objects.filter(vault=access.vault).count(),
        Memory.objects.filter(vault=access.vault, superseded_reason=Memory.Reason.UPDATE).count(),
    )


def measure(pairs: list[Pair]) -> tuple[int, float, int, float, float]:
    clashing = [audit(pair[:2]) for pair in pairs if pair.contradicts]
    consistent = [audit(pair[:2]) for pair in pairs if not pair.contradicts]
    return (
        len(clashing),
        sum(map(any, clashing)) / len(clashing),
        len(consistent),
        sum(map(any, consistent)) / len(consistent),
        sum(outcome.superseded > 0 for outcome in consistent) / len(consistent),
    )


def read_decode(data: Path) -> list[Pair]:
    with (data / "decode_pairs.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [Pair(row["seg1"], row["seg2"], row["label"] == "0") for row in rows]


def read_cdconv(data: Path) -> list[Pair]:
    rows = (line.split("\t") for line in (data / "cdconv_zh.tsv").read_text("utf-8").splitlines())
    return [Pair(first, second, label == "3") for _, first, _, second, label in rows if label in ("0", "3")]


def read_compatible() -> dict[str, list[str]]:
    lines = [line for line in COMPATIBLE.read_text("utf-8").splitlines() if not line.startswith("#")]
    return {
        "English": [line for line in lines if line.isascii()],
        "Chinese": [line for line in lines if not line.isascii()],
    }
