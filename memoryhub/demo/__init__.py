"""Builds a sample account, filled from sample.toml through the same functions as a real one."""

import time
import tomllib
from datetime import timedelta
from pathlib import Path

from django.contrib.auth.models import User
from django.db.models import QuerySet
from pydantic import BaseModel

from chat.replies import save_reply
from memories import jobs
from memories.forgetting import erase
from memories.jobs.worker import due_jobs, run_next_job
from memories.learning.audit import start_audit
from memories.models import Memory, Message, Space
from memories.recall.context import build_context
from memories.recall.recalls import record_recalls
from memories.vaults import teams
from memories.vaults.access import Access
from memories.vaults.access_log import log_access
from memories.vaults.owners import app_access, owner_access
from memories.vaults.spaces import create_space, open_space
from memories.writing.conversations import start_conversation
from memories.writing.editing import add_memory, change_memory
from memories.writing.messages import NewMessage, add_messages
from memoryhub.tasks import handle_job
from privacy.api_keys import create_key

_PAUSE = timedelta(minutes=1)


class Chat(BaseModel):
    days_ago: int
    space: str = Space.DEFAULT
    title: str
    turns: list[str]


class Sample(BaseModel):
    notice: str
    app: str
    team: str
    shared_notes: list[str]
    app_notes: list[str]
    app_questions: list[str]
    teammate_notes: list[str]
    share: list[str]
    share_with_team: list[str]
    forget: list[str]
    spaces: dict[str, str]
    chats: list[Chat]


def fill_account(user: User, teammate: User) -> None:
    sample = Sample(**tomllib.loads(Path(__file__).with_name("sample.toml").read_text("utf-8")))
    access = owner_access(user)
    for name, instructions in sample.spaces.items():
        create_space(access, name=name, instructions=instructions)
    for chat in sample.chats:
        _play(access.within(open_space(access.vault, chat.space)), chat)
    add_memory(access, sample.notice, scope=Memory.Scope.SHARED, pinned=True)
    for text in sample.shared_notes:
        add_memory(access, text, scope=Memory.Scope.SHARED)
    for memory in _holding(access, sample.share):
        change_memory(access, memory, scope=Memory.Scope.SHARED)
    _form_team(user, teammate, sample)
    _connect_app(user, sample)
    erase(access, list(_holding(access, sample.forget)))
    start_audit(access)
    _work(access)


def _play(access: Access, chat: Chat) -> None:
    now = access.local_time() - timedelta(days=chat.days_ago)
    conversation = start_conversation(access, chat.title, created_at=now)
    for said, answered in zip(chat.turns[::2], chat.turns[1::2], strict=True):
        [asked] = add_messages(access, conversation, [NewMessage(Message.Role.USER, said, created_at=now)])
        context = build_context(access, said, conversation, before=asked.position, now=now)
        reply = NewMessage(Message.Role.ASSISTANT, answered, created_at=now + _PAUSE)
        save_reply(access, conversation, reply, context.lines)
        now += 2 * _PAUSE
    _work(access)


def _form_team(user: User, teammate: User, sample: Sample) -> None:
    team = teams.create_team(user, sample.team)
    teams.accept_invitation(teams.invite(user, team, teammate.username))
    for text in sample.teammate_notes:
        add_memory(owner_access(teammate), text, team_id=team.id)
    access = owner_access(user)
    for memory in _holding(access, sample.share_with_team):
        change_memory(access, memory, team_id=team.id)


def _connect_app(user: User, sample: Sample) -> None:
    # The secret is dropped, so nobody can use this key.
    key, _ = create_key(sample.app, user)
    log_access(owner_access(user), "key_created", key.id)
    access = app_access(key.app, key.permissions)
    for text in sample.app_notes:
        add_memory(access, text)
    log_access(access, "write")
    for question in sample.app_questions:
        record_recalls(access, build_context(access, question).lines)
    log_access(access, "read")


def _holding(access: Access, phrases: list[str]) -> QuerySet[Memory]:
    own = access.own_memories().active()
    found = own.none()
    for phrase in phrases:
        found |= own.filter(text__contains=phrase)
    return found


def _work(access: Access) -> None:
    jobs.flush(access.vault)
    previous = None
    while job := due_jobs().filter(vault=access.vault).order_by("due_at").first():
        if job == previous:
            # A running server's worker may hold the queue.
            time.sleep(0.02)
        run_next_job(job.vault_id, job.kind, handle_job)
        previous = job
