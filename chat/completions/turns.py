"""One request's work on the vault: recalling before the provider is called, and recording afterwards."""

from dataclasses import dataclass, field

from django.utils import timezone

from chat import commands
from chat.completions.continuity import Place, find_place, store_question
from chat.completions.history import History, Sent, find_sealed
from chat.local_replies import dashboard_reply, local_reply, remembered_reply
from chat.replies import note_refusal, save_reply
from memories.access import Access, Permission
from memories.access_log import log_access
from memories.fence import fenced
from memories.forgetting.erase import remove_messages
from memories.language.text import checked
from memories.learning import local
from memories.models import Memory, Message
from memories.providers import chat
from memories.recall.context import Context, build_context
from memories.recall.prompt import Line
from memories.recall.recalls import record_recalls
from memories.recall.sections import Section
from memories.transcript import MAX_CONTENT, NewMessage

_SHORT_TERM = {Section.WINDOW, Section.IMPORTANT, Section.SUMMARY}


@dataclass
class Turn:
    access: Access
    history: History
    # The client's name for the conversation, if it gave one.
    name: str
    context: Context
    # What goes to the provider.
    messages: list[Sent]
    shown: list[Line]
    may_store: bool
    # Both are set by `record_question`.
    question: Message | None = None
    noted: list[Memory] = field(default_factory=list)


def prepare_turn(access: Access, history: History, name: str) -> Turn:
    """Only reads, so that nothing but recall stands between the request and the provider."""
    access.require(Permission.READ)
    checked(history.question, "content", MAX_CONTENT, required=False)
    place = find_place(access, history, name)
    withheld = find_sealed(access, history, newest_too=history.is_continued or place.question is not None)
    is_forgotten = bool(history.asked) and history.asked[-1] in withheld
    # Not the newest turn: "Do I keep bees?" holds the very words of the memory that answers it.
    left_out = {*withheld, *history.asked[-1:]}
    seen = [text for at, text in enumerate(history.texts) if text and at not in left_out]
    context = _recall(access, history, place, "" if is_forgotten else history.question, seen)
    memory = [turn["content"] for turn in context.messages if turn["role"] == "system"]
    messages = history.forwarded("".join(memory), withheld)
    # The stored window of a named conversation goes between the system message and the client's turns.
    start = len(messages) - len(history.turns)
    messages[start:start] = [dict(turn) for turn in _answered(context.messages[len(memory) :])]
    may_store = Permission.WRITE in access.permissions and bool(history.asked) and not is_forgotten
    return Turn(access, history, name, context, messages, context.lines, may_store)


def record_question(turn: Turn) -> None:
    log_access(turn.access, "read")
    if not turn.may_store:
        return
    turn.question, is_new = store_question(turn.access, turn.history, turn.name)
    log_access(turn.access, "write")
    command = local.parse_command(turn.question.content)
    if is_new and command and turn.question.is_on_record:
        turn.noted = commands.remember(turn.access, turn.question, command)


def record_reply(turn: Turn, reply: NewMessage) -> None:
    """In place of any earlier reply to the same turn. Raises Fenced if something was erased meanwhile."""
    question = turn.question
    with fenced(turn.access.vault) as vault:
        if question:
            note_refusal(question, reply.state, reply.cause)
        if not (question and reply.content and reply.state != Message.State.FAILED):
            record_recalls(turn.access, turn.shown)
            return
        later = question.conversation.messages.filter(position__gt=question.position)
        # Once the chat has gone on, what follows the question is other turns' too.
        if (roles := set(later.values_list("role", flat=True))) == {Message.Role.ASSISTANT}:
            remove_messages(vault, later)
        if Message.Role.USER not in roles or not later.filter(role=Message.Role.ASSISTANT).exists():
            save_reply(turn.access, question.conversation, reply, turn.shown)


def answer_locally(turn: Turn) -> str:
    """With no provider: the reply that the chat page would give."""
    record_question(turn)
    text = turn.history.question
    question = turn.question or Message(content=text, created_at=timezone.now())
    if question.echo:
        answer, turn.shown = dashboard_reply(question), []
    elif turn.noted:
        answer, turn.shown = remembered_reply(question, (memory.text for memory in turn.noted)), []
    else:
        answer, turn.shown = local_reply(turn.access, question, turn.context)
    record_reply(turn, NewMessage(Message.Role.ASSISTANT, answer, echo=True))
    return answer


def _recall(access: Access, history: History, place: Place, query: str, seen: list[str]) -> Context:
    sections = set(Section.values) - set(access.space.sections_off)
    conversation = place.conversation
    if history.last_exchange:
        # The client keeps the short-term memory itself. The conversation matters only to leave out
        # the answer that this one is to replace.
        sections -= _SHORT_TERM
        conversation = conversation if place.question else None
    end = conversation.last_position + 1 if conversation else None
    before = place.question.position if place.question else end
    # A local reply is made of what is recalled alone, so nothing is left out for being in the history.
    seen = seen if chat.is_connected() else []
    return build_context(access, query, conversation, sections=sections, before=before, seen=seen)


def _answered(window: list[chat.Turn]) -> list[chat.Turn]:
    """Without a last user turn that got no reply, since some chat templates refuse two in a row."""
    return window[:-1] if window and window[-1]["role"] == Message.Role.USER else window
