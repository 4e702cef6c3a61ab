"""One request's work on the vault: recalling before the provider is called, and recording afterwards."""

from dataclasses import dataclass

from chat import prompting
from chat.replies import note_refusal, save_reply
from memories.forgetting.erase import remove_messages
from memories.language.text import checked
from memories.learning.commands import remember
from memories.models import Message
from memories.models.conversations import MAX_CONTENT
from memories.providers import base
from memories.providers.choice import provider_for
from memories.providers.local.intents import read_intent
from memories.providers.said import as_said
from memories.recall.context import Context, build_context
from memories.recall.prompt import Line
from memories.recall.recalls import record_recalls
from memories.vaults.access import Access, Permission
from memories.vaults.access_log import log_access
from memories.vaults.locking import fenced
from memories.vaults.sections import Section
from memories.writing.messages import NewMessage
from memoryhub.integrations.openai.continuity import Place, find_place, store_question
from memoryhub.integrations.openai.history import History, Sent, find_sealed

_SHORT_TERM = {Section.WINDOW, Section.IMPORTANT, Section.SUMMARY}


@dataclass
class Turn:
    access: Access
    history: History
    # The client's name for the conversation, if it gave one.
    name: str
    context: Context
    pending: base.Reply
    may_store: bool
    # Set by `record_question`.
    question: Message | None = None

    @property
    def shown(self) -> list[Line]:
        return prompting.shown_lines(self.pending, self.context)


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
    messages: list[Sent] = history.forwarded("".join(memory), withheld)
    # The stored window of a named conversation goes between the system message and the client's turns.
    start = len(messages) - len(history.turns)
    messages[start:start] = [dict(turn) for turn in _answered(context.messages[len(memory) :])]
    may_store = Permission.WRITE in access.permissions and bool(history.asked) and not is_forgotten
    said = as_said(access, Message(role=Message.Role.USER, content=history.question))
    prompt = base.Prompt(access, said, messages, prompting.recalled_quotes(context), access.vault.paused)
    return Turn(access, history, name, context, provider_for(access.space).reply(prompt), may_store)


def leave_out_refused(turn: Turn, cause: str) -> bool:
    """After a refusal, prepares the turn anew if part of its context was to blame."""
    if found := prompting.set_aside_in(turn.access, turn.context, cause):
        anew = prepare_turn(turn.access, turn.history, turn.name)
        turn.context, turn.pending = anew.context, anew.pending
    return found


def record_question(turn: Turn) -> None:
    log_access(turn.access, "read")
    if not turn.may_store:
        return
    intent = read_intent(turn.history.question)
    question, is_new = store_question(turn.access, turn.history, turn.name, intent)
    turn.question = question
    log_access(turn.access, "write")
    if is_new and intent.command and intent.verb == "remember" and question.is_on_record:
        remember(turn.access, question, as_said(turn.access, question), intent.command)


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
    provider = provider_for(access.space)
    seen = seen if provider.reads_history else []
    return build_context(
        access, query, conversation, sections=sections, before=before, seen=seen, model=provider.name
    )


def _answered(window: list[base.Turn]) -> list[base.Turn]:
    """Without a last user turn that got no reply, since some chat templates refuse two in a row."""
    return window[:-1] if window and window[-1]["role"] == Message.Role.USER else window
