"""The real ASGI application and the job runner, in threads of the test process and on its database."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
from django.db import connection

from tests.helpers import eventually, work


@contextmanager
def serving():
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config("memoryhub.asgi:application", log_config=None, timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    eventually(lambda: server.started, 120)
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def working():
    stop = threading.Event()

    def loop():
        while not stop.wait(0.05):
            work()
        connection.close()

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
