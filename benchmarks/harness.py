"""Steps that benchmarks share. They go through the product's own functions."""

from collections.abc import Iterable, Sequence
from uuid import UUID, uuid4

from benchmarks.datasets import DatasetTurn, Place
from memories import jobs
from memories.jobs.worker import due_jobs, run_next_job
from memories.models import App, Job
from memories.vaults.access import Access, Permission
from memories.vaults.owners import app_access
from memories.writing.conversations import start_conversation
from memories.writing.messages import MAX_BATCH, NewMessage, add_messages
from memoryhub.tasks import handle_job

APP = "benchmark"
_WEAK_ANSWERS = ("cut", "empty", "unreadable", "invented", "wrong_language", "timeout")


def new_access() -> Access:
    """An empty vault, as a service's new end user has."""
    app, _ = App.objects.get_or_create(name=APP, owner=None)
    return app_access(app, list(Permission), uuid4().hex)


def store_conversations(access: Access, conversations: Sequence[Sequence[DatasetTurn]]) -> dict[UUID, Place]:
    """Says where each stored message came from. Runs no background work."""
    places: dict[UUID, Place] = {}
    for number, turns in enumerate(conversations):
        conversation = start_conversation(access, created_at=turns[0].said_at)
        new = [NewMessage(turn.role, turn.content, turn.name, turn.said_at) for turn in turns]
        for start in range(0, len(new), MAX_BATCH):
            stored = add_messages(access, conversation, new[start : start + MAX_BATCH], bulk=True)
            places |= {message.id: (number, start + offset) for offset, message in enumerate(stored)}
    return places


def work(access: Access, *kinds: str, may_fail: bool = False) -> bool:
    """Runs the vault's jobs of these kinds, or of all, as a worker would. Returns whether all succeeded."""
    jobs.flush(access.vault)
    while job := due_jobs().filter(vault=access.vault, kind__in=kinds or Job.Kind.values).first():
        run_next_job(job.vault_id, job.kind, handle_job)
    failed = Job.objects.filter(vault=access.vault).exclude(cause="").first()
    if failed and not (may_fail and failed.cause in _WEAK_ANSWERS):
        raise SystemExit(f"A job failed, so the figures would be wrong: {failed.kind}, {failed.cause}.")
    return failed is None


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
