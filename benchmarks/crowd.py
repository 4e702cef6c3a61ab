"""Many chats at once, and the slow provider that answers them. It runs in a process of its own, so that
its work is not in the searches that are timed meanwhile."""

import asyncio
import json
import socket
from functools import partial
from multiprocessing.connection import Connection

import httpx

PIECES_A_SECOND = 4
_DEADLINE = 240


def crowd(listener: socket.socket, url: str, headers: dict[str, str], chats: int, pipe: Connection) -> None:
    """Sends how many are streaming once all have begun, goes on until told to end, then sends the errors."""
    asyncio.run(asyncio.wait_for(_run(listener, url, headers, chats, pipe), _DEADLINE))


async def _run(
    listener: socket.socket, url: str, headers: dict[str, str], chats: int, pipe: Connection
) -> None:
    ended, begun = asyncio.Event(), asyncio.Queue[bool]()
    provider = await asyncio.start_server(partial(_answer, ended=ended), sock=listener, backlog=chats)
    limits = httpx.Limits(max_connections=None)
    async with (
        provider,
        httpx.AsyncClient(
            base_url=url, headers=headers, timeout=120, limits=limits, trust_env=False
        ) as client,
    ):
        talks = [asyncio.create_task(_chat(client, number, begun)) for number in range(chats)]
        pipe.send(sum([await begun.get() for _ in talks]))
        await asyncio.to_thread(pipe.recv)
        ended.set()
        pipe.send([error for error in await asyncio.gather(*talks) if error])


async def _chat(client: httpx.AsyncClient, number: int, begun: asyncio.Queue[bool]) -> str:
    headers, events = {"X-End-User": f"crowd-{number}"}, list[str]()
    try:
        conversation = (await client.post("/api/v1/conversations", headers=headers)).raise_for_status().json()
        path, body = (
            f"/api/v1/conversations/{conversation['id']}/replies",
            {"content": "Tell a story", "stream": True},
        )
        async with client.stream("POST", path, json=body, headers=headers) as response:
            async for line in response.raise_for_status().aiter_lines():
                if line.startswith("event:"):
                    events.append(line)
                    if len(events) == 1:
                        begun.put_nowait(line == "event: delta")
    except httpx.HTTPError as error:
        return type(error).__name__
    finally:
        if not events:
            begun.put_nowait(False)
    return "" if events[-1:] == ["event: done"] else "no done event"


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, ended: asyncio.Event) -> None:
    def send(delta: dict[str, str], finish: str | None = None) -> None:
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        writer.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
    writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")
    while not ended.is_set():
        send({"role": "assistant", "content": "word "})
        await asyncio.sleep(1 / PIECES_A_SECOND)
    send({}, "stop")
    writer.write(b"data: [DONE]\n\n")
    writer.close()
