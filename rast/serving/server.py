"""Listen, serve, and stop without dropping a request."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from ipaddress import ip_address

import uvicorn

from .app import create_app
from .service import Service

logger = logging.getLogger(__name__)

KEY_VARIABLE = "RAST_SERVE_KEY"
# Longer than the idle time of common proxies, which would otherwise reuse a connection as it closes.
_KEEP_ALIVE_SECONDS = 75


def serve(load: Callable[[], Service], host: str, port: int, grace: float) -> None:
    """After SIGTERM or Ctrl-C, running requests have `grace` seconds to finish."""
    key = _key()
    # uvicorn raises the signal again once it has stopped.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # A port that is taken shows before the models load.
    with _bound(host, port) as listener:
        app = create_app(load(), key)
        listener.listen()
        address, port = listener.getsockname()[:2]
        if not key and not ip_address(address).is_loopback:
            logger.warning("Anyone who reaches this address can use the server: set %s.", KEY_VARIABLE)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=round(grace),
        )
        logger.info("Ready at http://%s:%d", f"[{address}]" if ":" in address else address, port)
        uvicorn.Server(config).run([listener])


def _key() -> str | None:
    if (key := os.environ.get(KEY_VARIABLE)) is None:
        return None
    if not ((key := key.strip()) and key.isascii() and key.isprintable()):
        raise ValueError(f"{KEY_VARIABLE} must be one line of ASCII, and not empty. Unset it to serve without a key.")
    return key


def _bound(host: str, port: int) -> socket.socket:
    try:
        # asyncio turns Nagle's delay off only if the socket names its protocol.
        places = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP)
        family, kind, protocol, _, address = min(places, key=lambda place: place[0] != socket.AF_INET)
        listener = socket.socket(family, kind, protocol)
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise OSError(f"Cannot listen on {host}, port {port} ({error.strerror}): set --port or --host.") from error
    return listener
