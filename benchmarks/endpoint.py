"""What the OpenAI endpoint adds before the first token, against one search over HTTP."""

import json
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

from benchmarks.datasets import read_locomo
from benchmarks.filling import fill_with_memories
from benchmarks.harness import print_table
from benchmarks.timing import measure_in_turn
from benchmarks.vector_cache import cached_vectors
from benchmarks.web import serving

QUERIES, CHAT_TURNS = 200, 10
REPLY = "That is a fair question, and here is what I can tell you about it. " * 6

Messages = list[dict[str, str]]


def run(data: Path) -> None:
    histories = list(read_locomo(data))
    questions = sorted({question.text for history in histories[:2] for question in history.questions})
    queries = random.Random(0).sample(questions, min(QUERIES, len(questions)))
    with cached_vectors():
        access = fill_with_memories([turns for history in histories for turns in history.conversations])
    with (
        _instant_provider() as url,
        httpx.Client(base_url=url, trust_env=False) as provider,
        serving(MEMORYHUB_CHAT_URL=f"{url}/v1", MEMORYHUB_CHAT_MODEL="instant") as hub,
    ):
        hub.headers["X-End-User"] = access.vault.end_user
        times = measure_in_turn(_calls(hub, provider), queries)
    added = {
        "A chat's first turn": times["opening"] - times["provider"],
        f"Turns of a chat, with up to {CHAT_TURNS} exchanges resent": times["chat"] - times["provider"],
    }
    search = times["search"]
    print_table(
        ["At 1,000 memories", "Added before the first token", "One search", "Ratio", "Target"],
        [
            (name, f"{ours * 1000:.1f} ms", f"{search * 1000:.1f} ms", f"{ours / search:.2f}", "≤ 2")
            for name, ours in added.items()
        ],
    )


def _calls(hub: httpx.Client, provider: httpx.Client) -> dict[str, Callable[[str], float]]:
    history: Messages = []

    def search(query: str) -> float:
        started = time.perf_counter()
        hub.post("/api/v1/search", json={"query": query}).raise_for_status()
        return time.perf_counter() - started

    def chat(query: str) -> float:
        if len(history) > 2 * CHAT_TURNS:
            history.clear()
        earlier = history or [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": REPLY}]
        seconds = _first_token(hub, query, earlier)
        history[:] = [*earlier, {"role": "user", "content": query}, {"role": "assistant", "content": REPLY}]
        return seconds

    return {
        "search": search,
        "provider": lambda query: _first_token(provider, query, []),
        "opening": lambda query: _first_token(hub, query, []),
        "chat": chat,
    }


def _first_token(client: httpx.Client, query: str, earlier: Messages) -> float:
    """The stream is read to its end, so that storing the exchange does not weigh on the next call."""
    messages = [{"role": "system", "content": "Be helpful."}, *earlier, {"role": "user", "content": query}]
    started = time.perf_counter()
    with client.stream("POST", "/v1/chat/completions", json={"messages": messages, "stream": True}) as answer:
        lines = [(time.perf_counter(), line) for line in answer.raise_for_status().iter_lines() if line]
    if REPLY not in lines[0][1] or lines[-1][1] != "data: [DONE]":
        raise SystemExit("A stream did not carry the provider's reply, so the figures would be wrong.")
    return lines[0][0] - started


class _Instant(BaseHTTPRequestHandler):
    """A provider that takes no time is the hardest case: none of our work can hide behind it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        choices = [{"delta": {"content": REPLY}}, {"delta": {}, "finish_reason": "stop"}]
        events = [*(json.dumps({"choices": [choice]}) for choice in choices), "[DONE]"]
        body = "".join(f"data: {event}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def _instant_provider() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Instant) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
