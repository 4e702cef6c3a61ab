"""An OpenAI-compatible embedding server on loopback, with the real local model behind it."""

import json
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import numpy as np

from memories.providers.local_embedder import local_embedder
from tests.provider import JsonHandler


class Handler(JsonHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**body, "key": self.headers["Authorization"]})
        status = self.server.status(body["input"])
        answer = {"error": {"message": f"Cannot embed {body['input']}"}}
        if status == 200:
            vectors = local_embedder().embed(body["input"])
            vectors = self.server.reshape(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
            answer = {"data": [{"index": i, "embedding": list(map(float, v))} for i, v in enumerate(vectors)]}
        self.send_json(status, answer)


@contextmanager
def serving_embeddings(settings):
    """Set `status` (texts to an HTTP status) or `reshape` (vectors to vectors) on the server to vary it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.reshape = [], lambda texts: 200, lambda vectors: vectors
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings.EMBED_URL, settings.EMBED_MODEL = f"http://127.0.0.1:{server.server_port}/v1", "first"
        yield server
        server.shutdown()
