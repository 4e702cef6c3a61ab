"""What reaches the model: the newer of two statements that disagree, and nothing that is beside the point."""

import re
import tomllib
from pathlib import Path
from statistics import fmean

from benchmarks.datasets import History, read_longmemeval
from benchmarks.harness import new_access, print_table, store_conversations, work
from benchmarks.vector_cache import cached_vectors
from memories.models import Source
from memories.recall.context import build_context
from memories.recall.prompt import Line
from memories.vaults.access import Access
from memories.vaults.sections import Section
from memories.writing.editing import add_memory


def run(data: Path) -> None:
    with cached_vectors():
        histories = [
            each for each in read_longmemeval(data) if each.questions[0].category == "knowledge-update"
        ]
        updates = [_shows_the_newer(history) for history in histories]
        recalled, intruded = _try_the_gate()
    rows = [
        ("LongMemEval-S knowledge updates: the newer evidence is shown, as the newer", updates),
        ("A message gets the memory that it calls for", recalled),
        ("A message that calls for no memory gets one", intruded),
    ]
    print_table(["Measure", "Cases", "Share"], [(name, len(cases), fmean(cases)) for name, cases in rows])


def _shows_the_newer(history: History) -> bool:
    """It is in the prompt, itself or as a memory, and its date is later than any shown of the older."""
    access, question = new_access(), history.questions[0]
    places = store_conversations(access, history.conversations)
    work(access)
    times = {
        message: history.conversations[c][t].said_at
        for message, (c, t) in places.items()
        if (c, t) in question.evidence
    }
    newest = max(times.values())
    sources = Source.objects.filter(message__in=list(times)).order_by("created_at")
    times |= {memory: times[message] for memory, message in sources.values_list("memory", "message")}
    shown = [
        line for line in build_context(access, question.text, now=question.asked_at).lines if line.id in times
    ]
    newer = [_shown_date(line) for line in shown if times[line.id] == newest]
    older = [_shown_date(line) for line in shown if times[line.id] < newest]
    return bool(newer) and max(newer) > max(older, default="")


def _shown_date(line: Line) -> str:
    return "".join(re.findall(r"^[\d :-]*\d", line.label))


def _try_the_gate() -> tuple[list[bool], list[bool]]:
    cases = tomllib.loads(Path(__file__).with_name("relevance.toml").read_text("utf-8"))
    access = new_access()
    for text in cases["hobbies"] + [memory for memory, *_ in cases["related"]]:
        add_memory(access, text)
    recalled = [
        memory in _recalled(access, query) for memory, *queries in cases["related"] for query in queries
    ]
    return recalled, [bool(_recalled(access, query)) for query in cases["unrelated"]]


def _recalled(access: Access, query: str) -> list[str]:
    return [hit.text for hit in build_context(access, query, sections=[Section.MEMORIES]).recalled]
