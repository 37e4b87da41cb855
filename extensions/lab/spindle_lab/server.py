"""An HTTPS listener on a free loopback port."""

import socket
import socketserver
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from .certificates import Identity
from .wire import Cut, Request, Response


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, identity: Identity, answer: Callable[[Request], Response]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.identity = identity
        self.answer = answer
        self.port: int = self.server_address[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self.crashes: list[str] = []
        threading.Thread(target=self._accept, daemon=True).start()

    def stop(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # wakes the accepting thread at once
        self.server_close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                self.process_request(*self.get_request())

    def finish_request(self, request: Any, client_address: Any) -> None:
        # A client may hang up at any point, or reject the certificate.
        with suppress(OSError), self.identity.context.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self) -> None:
        request = Request(self.command, self.path, self.headers, self.rfile)
        try:
            response = self.server.answer(request)
            for _unread in request.chunks():
                pass
        except (Cut, OSError):
            self.close_connection = True
            return
        except Exception:
            self.server.crashes.append(traceback.format_exc())
            traceback.print_exc()
            response = Response(500, b"The lab crashed; its standard error has the traceback.", {"Connection": "close"})
        self.send_response(response.status)
        for name, value in {"Content-Length": str(len(response.body)), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, format: str, *args: Any) -> None:
        """The wire keeps the log."""
