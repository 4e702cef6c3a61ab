"""Keeps the local embedder's vectors between quality runs. Speed runs never use it."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from unittest.mock import patch

import numpy as np

from memories.providers.downloads import EMBEDDER
from memories.providers.local_embedder import LocalEmbedder
from memoryhub.runtime.home import cache


@contextmanager
def cached_vectors() -> Iterator[None]:
    path = cache() / f"benchmark-{EMBEDDER.folder.name}.sqlite3"
    embed = LocalEmbedder.embed

    def embed_once(embedder: LocalEmbedder, texts: Sequence[str]) -> np.ndarray:
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        # A connection for each call, since the other libraries embed in threads of their own.
        with closing(sqlite3.connect(path, timeout=60)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            found = dict(
                row for key in keys for row in store.execute("SELECT * FROM vectors WHERE key = ?", [key])
            )
            if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
                vectors = embed(embedder, list(missing.values())).astype("<f2")
                new = {key: vector.tobytes() for key, vector in zip(missing, vectors, strict=True)}
                store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
                found |= new
        return np.array([np.frombuffer(found[key], "<f2") for key in keys], np.float32)

    with patch.object(LocalEmbedder, "embed", embed_once):
        yield
