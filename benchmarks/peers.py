"""mem0 and LangGraph's store, with our embedder, each in a database of its own on our Postgres."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any
from uuid import uuid4

from langchain_core.embeddings import Embeddings
from psycopg import sql

from benchmarks.datasets import DatasetTurn, Place
from memories.providers.embedding import embed_query, embed_texts
from memoryhub.runtime.home import SUPERUSER, embedded_database_url, home
from memoryhub.runtime.postgres import connect_as_superuser

Search = Callable[[str, int], list[Place]]
# Stores one person's conversations, and gives the function that searches them.
Peer = Callable[[Sequence[Sequence[DatasetTurn]]], Search]


class OurEmbedder(Embeddings):
    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [vector.tolist() for vector in embed_texts(texts)]

    def embed_query(self, text: str) -> list[float]:
        return [*embed_query(text).tolist()]


@contextmanager
def open_peers() -> Iterator[dict[str, Peer]]:
    if not (find_spec("mem0") and find_spec("langgraph") and find_spec("langgraph.store.postgres")):
        print("mem0 and LangGraph are left out. `make bench` installs them.\n")
        yield {}
        return
    size = len(embed_query("size"))
    with ExitStack() as stack:
        yield {"mem0": _open_mem0(stack, size), "LangGraph": _open_langgraph(stack, size)}


def _open_mem0(stack: ExitStack, size: int) -> Peer:
    from mem0 import Memory

    logging.getLogger("mem0").setLevel(logging.ERROR)
    # An exact scan, as ours is: its default shared index would cost it recall.
    vectors = {"connection_string": _new_database(), "embedding_model_dims": size, "hnsw": False}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "pgvector", "config": vectors},
            "embedder": {"provider": "langchain", "config": {"model": OurEmbedder()}},
            "llm": {"provider": "openai", "config": {"api_key": "never called"}},
            "history_db_path": str(home() / f"mem0-{uuid4().hex}.sqlite3"),
        }
    )
    stack.callback(memory.vector_store.connection_pool.close)

    def store(conversations: Sequence[Sequence[DatasetTurn]]) -> Search:
        user, places = uuid4().hex, {}
        for place, turn in _turns(conversations):
            added = memory.add([{"role": turn.role, "content": _text(turn)}], user_id=user, infer=False)
            places[added["results"][0]["id"]] = place

        def search(query: str, limit: int) -> list[Place]:
            found = memory.search(query, top_k=limit, filters={"user_id": user}, threshold=0)
            return [places[hit["id"]] for hit in found["results"]]

        return search

    return store


def _open_langgraph(stack: ExitStack, size: int) -> Peer:
    from langgraph.store.base import PutOp
    from langgraph.store.postgres import PostgresStore

    index: Any = {
        "dims": size,
        "embed": OurEmbedder(),
        "fields": ["text"],
        "ann_index_config": {"kind": "flat"},
    }
    items = stack.enter_context(PostgresStore.from_conn_string(_new_database(), index=index))
    items.setup()

    def store(conversations: Sequence[Sequence[DatasetTurn]]) -> Search:
        namespace = (uuid4().hex,)
        items.batch(
            [
                PutOp(namespace, str(place), {"text": _text(turn), "place": place})
                for place, turn in _turns(conversations)
            ]
        )
        return lambda query, limit: [
            (hit.value["place"][0], hit.value["place"][1])
            for hit in items.search(namespace, query=query, limit=limit)
        ]

    return store


def _new_database() -> str:
    name = f"peer_{uuid4().hex}"
    with connect_as_superuser() as connection:
        connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    with connect_as_superuser(name) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    return embedded_database_url(SUPERUSER, name)


def _turns(conversations: Sequence[Sequence[DatasetTurn]]) -> Iterator[tuple[Place, DatasetTurn]]:
    return (((c, t), turn) for c, turns in enumerate(conversations) for t, turn in enumerate(turns))


def _text(turn: DatasetTurn) -> str:
    """With the speaker's name, as we embed it."""
    return f"{turn.name}: {turn.content}" if turn.name else turn.content
