"""Writes the rolling summary of what has left a conversation's window. A failure leaves the old one in place."""

from memories.learning.digest import append_sentences, is_chatter, read_turns, retell
from memories.learning.learn import job_conversation
from memories.models import Conversation, Job
from memories.providers.choice import provider_for
from memories.vaults.locking import unless_erased
from memories.vaults.owners import vault_access
from memories.writing.follow_up import window_start

SUMMARY_TOKENS = 300


def summarise_conversation(job: Job) -> bool:
    conversation = job_conversation(job)
    if conversation is None or (end := window_start(conversation) - 1) <= conversation.summarised_to:
        return False
    access, provider = vault_access(job.vault), provider_for(conversation.space)
    new = conversation.messages.filter(position__gt=conversation.summarised_to)
    turns, reached = read_turns(access, provider, new, end)
    summary = (
        append_sentences(conversation.summary, turns, SUMMARY_TOKENS)
        if is_chatter(turns)
        else retell(access, provider, "summarise", turns, conversation, SUMMARY_TOKENS)
    )
    if summary is None:
        return True
    with unless_erased(job.vault):
        # Unless it was emptied meanwhile, to be written again from the start.
        unchanged = Conversation.objects.filter(id=conversation.id, summarised_to=conversation.summarised_to)
        unchanged.update(summary=summary, summarised_to=reached)
    return reached < end
