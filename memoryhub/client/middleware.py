import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime

from memoryhub.client.hub import MemoryHub
from memoryhub.client.records import Turn


class MemoryHubMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Recalls before each model call, and records the user's turn and the final answer when the run ends.

    The run's `thread_id` names the conversation. What is recalled goes to the model alone and never into
    the agent's state, where a checkpoint would keep it after it was forgotten.
    """

    def __init__(self, hub: MemoryHub, *, max_tokens: int | None = None, record: bool = True) -> None:
        """With `record=False` it only recalls, as a key without the write permission must."""
        self.hub, self.max_tokens, self.record = hub, max_tokens, record

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._with_memory(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._with_memory, request))

    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        if self.record and (turns := _newest_exchange(state["messages"])):
            self.hub.add_messages(self.hub.open_conversation(_thread())["id"], turns)

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _with_memory(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        asked = [message.text for message in request.messages if isinstance(message, HumanMessage)]
        if not (query := next((text for text in reversed(asked) if text.strip()), "")):
            return request
        conversation = self.hub.find_conversation(thread) if (thread := _thread()) else None
        context = self.hub.context(
            query,
            conversation_id=conversation["id"] if conversation else None,
            max_tokens=self.max_tokens,
        )
        memory = "".join(turn["content"] for turn in context["messages"] if turn["role"] == "system")
        # An agent with no checkpointer has no history of its own, so it is given the stored turns.
        earlier = _as_messages(context["messages"]) if len(asked) == 1 else []
        return request.override(
            system_message=_joined(request.system_message, memory), messages=[*earlier, *request.messages]
        )


def _thread() -> str | None:
    thread = get_config().get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _joined(own: SystemMessage | None, memory: str) -> SystemMessage | None:
    if not memory:
        return own
    if own is None:
        return SystemMessage(memory)
    if isinstance(own.content, str):
        return own.model_copy(update={"content": f"{own.content}\n\n{memory}"})
    return own.model_copy(update={"content": [*own.content, {"type": "text", "text": memory}]})


def _as_messages(turns: Sequence[Turn]) -> list[AnyMessage]:
    spoken = (turn for turn in turns if turn["role"] != "system")
    return [(HumanMessage if turn["role"] == "user" else AIMessage)(turn["content"]) for turn in spoken]


def _newest_exchange(messages: Sequence[AnyMessage]) -> list[Turn]:
    answer = ""
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            answer = answer or message.text.strip()
        elif isinstance(message, HumanMessage):
            turns = [Turn(role="user", content=message.text.strip()), Turn(role="assistant", content=answer)]
            return [turn for turn in turns if turn["content"]]
    return []
