import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
)

from memoryhub.client.hub import MemoryHub
from memoryhub.client.transport import Call, Steps

# The most operations that the server takes at once.
_BATCH = 200


class MemoryHubStore(BaseStore):
    """Serves `create_agent(store=...)`. The hub's key and end user decide whose data it is, never the namespace."""

    supports_ttl = True

    def __init__(self, hub: MemoryHub, *, ttl: TTLConfig | None = None) -> None:
        self.hub, self.ttl_config = hub, ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return self.hub.run(_batch(list(ops)))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        # In a thread, because a store outlives event loops and an async connection does not.
        return await asyncio.to_thread(self.batch, list(ops))


def _batch(ops: Sequence[Op]) -> Steps[list[Result]]:
    # Reads go first, so that they see none of the batch's writes, however many requests it takes.
    order = sorted(range(len(ops)), key=lambda place: isinstance(ops[place], PutOp))
    results: list[Result] = [None] * len(ops)
    for start in range(0, len(order), _BATCH):
        places = order[start : start + _BATCH]
        answer = yield Call(
            "POST", "/langgraph/store/batch", {"operations": [_asked(ops[at]) for at in places]}
        )
        for place, result in zip(places, answer["results"], strict=True):
            results[place] = _answered(ops[place], result)
    return results


def _asked(op: Op) -> dict[str, Any]:
    if isinstance(op, PutOp):
        return {**op._asdict(), "op": "put", "value": None if op.value is None else dict(op.value)}
    if not isinstance(op, ListNamespacesOp):
        return {**op._asdict(), "op": "get" if isinstance(op, GetOp) else "search"}
    paths = {condition.match_type: condition.path for condition in op.match_conditions or ()}
    if len(paths) < len(op.match_conditions or ()):
        raise ValueError("A listing of namespaces takes at most one prefix and one suffix.")
    return {"op": "namespaces", "max_depth": op.max_depth, "limit": op.limit, "offset": op.offset} | paths


def _answered(op: Op, result: Any) -> Result:
    if isinstance(op, SearchOp):
        return [SearchItem(**found) for found in result["items"]]
    if isinstance(op, ListNamespacesOp):
        return [tuple(labels) for labels in result["namespaces"]]
    return Item(**result) if result else None
