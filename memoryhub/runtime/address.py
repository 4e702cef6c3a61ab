"""Handles the web server's host and port."""

import errno
import http.client
import os
import socket
from contextlib import closing
from dataclasses import dataclass

from memoryhub.runtime.errors import Problem


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def local(self) -> "Address":
        """Returns where this machine reaches the server."""
        return Address({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host), self.port)

    @property
    def url(self) -> str:
        return os.environ.get("MEMORYHUB_PUBLIC_URL", "").rstrip("/") or f"http://{self.local}"


def claim_address(host: str, port: int) -> Address:
    """Checks that it is free, turns port 0 into a real one, and tells the settings."""
    host = host.strip("[]") or "127.0.0.1"
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((host, port))
            address = Address(host, probe.getsockname()[1])
    except (OSError, TypeError) as error:  # TypeError: a host name that cannot be encoded.
        raise Problem(_explain(error, host, port)) from error
    os.environ["MEMORYHUB_BIND"] = str(address)
    return address


def _explain(error: Exception, host: str, port: int) -> str:
    match getattr(error, "errno", None):
        case errno.EADDRINUSE:
            return (
                f"Port {port} is already in use on {host}. Stop what uses it, or choose another with --port."
            )
        case errno.EACCES:
            return f"This user may not listen on port {port}. Choose one above 1023 with --port."
    return f"Cannot listen on {host} ({error}). Give --host one of this machine's addresses."


def is_healthy(address: Address) -> bool:
    with closing(http.client.HTTPConnection(address.local.host, address.port, timeout=5)) as connection:
        try:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
