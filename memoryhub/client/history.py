from collections.abc import Sequence

from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from memoryhub.client.hub import MemoryHub
from memoryhub.client.records import Turn

_KINDS: dict[str, type[BaseMessage]] = {"user": HumanMessage, "assistant": AIMessage, "system": SystemMessage}


class MemoryHubHistory(BaseChatMessageHistory):
    """Serves `RunnableWithMessageHistory`: a session is a conversation, learned from like any other.

    It keeps what was said, as text, and no tool calls or results. Turns that were forgotten do not come back.
    """

    def __init__(self, hub: MemoryHub, session_id: str) -> None:
        self.hub, self.session_id = hub, session_id

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        conversation = self.hub.find_conversation(self.session_id)
        return [
            _KINDS[stored["role"]](content=stored["content"], id=stored["id"], name=stored["name"] or None)
            for stored in (self.hub.messages(conversation["id"]) if conversation else [])
            if stored["role"] in _KINDS and stored["content"]
        ]

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        turns = [
            Turn(role=role, content=str(message.text), name=message.name or "")
            for message in messages
            for role, kind in _KINDS.items()
            if isinstance(message, kind) and message.text.strip()
        ]
        if turns:
            self.hub.add_messages(self.hub.open_conversation(self.session_id)["id"], turns)

    def clear(self) -> None:
        """Deletes the conversation, and with it the memories that have no other source."""
        if conversation := self.hub.find_conversation(self.session_id):
            self.hub.delete_conversation(conversation["id"])
