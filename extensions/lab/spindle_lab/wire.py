"""What every request passes through, whatever its provider: delay, the log, and injected faults."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from io import BufferedIOBase
from typing import Self, TextIO
from urllib.parse import parse_qsl, urlsplit

CHUNK_BYTES = 1 << 20


class Cut(Exception):
    """Close the connection without a reply."""


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    stream: BufferedIOBase
    bytes_read: int = 0

    @property
    def path(self) -> str:
        """Still percent-encoded."""
        return urlsplit(self.target).path

    @cached_property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @cached_property
    def body(self) -> bytes:
        return b"".join(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        """The unread part of the body, for uploads that are too large to hold."""
        while unread := int(self.headers.get("Content-Length", 0)) - self.bytes_read:
            chunk = self.stream.read(min(unread, CHUNK_BYTES))
            if not chunk:
                raise Cut
            self.bytes_read += len(chunk)
            yield chunk


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, status: int, body: object, headers: Mapping[str, str] | None = None) -> Self:
        return cls(status, json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})})


@dataclass(frozen=True)
class Call:
    """A request that a service has recognised but not yet carried out. Logins and reads are not writes."""

    name: str
    write: bool
    run: Callable[[], Response]
    refuse: Callable[[], Response]  # the service's own way of saying no, changing nothing


@dataclass(frozen=True)
class LogEntry:
    provider: str
    call: str
    write: bool
    bytes: int  # request body plus reply body


@dataclass
class Wire:
    """Writes are counted from 1, across providers."""

    latency_seconds: float = 0
    fail_write: int | None = None
    drop_reply: int | None = None
    cut_from_write: int | None = None  # carry this write out, then answer nothing more: as if the client was killed
    intercept: Callable[[Call], Response | None] | None = None  # may answer in the service's place, or raise Cut
    log_file: TextIO | None = None
    log: list[LogEntry] = field(default_factory=list)
    writes: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def reset(self) -> None:
        """Forget the log, the count of writes and every fault."""
        self.fail_write = self.drop_reply = self.cut_from_write = self.intercept = None
        self.log, self.writes = [], 0

    def carry(self, provider: str, request: Request, call: Call) -> Response:
        time.sleep(self.latency_seconds)
        with self._lock:
            if self.cut_from_write is not None and self.writes >= self.cut_from_write:
                raise Cut
            self.writes += call.write
            number = self.writes if call.write else 0
        response = self.intercept(call) if self.intercept else None
        if response is None:
            response = call.refuse() if number == self.fail_write else call.run()
        self._record(LogEntry(provider, call.name, call.write, request.bytes_read + len(response.body)))
        if number in (self.drop_reply, self.cut_from_write):
            raise Cut
        return response

    def _record(self, entry: LogEntry) -> None:
        with self._lock:
            self.log.append(entry)
            if self.log_file:
                print(json.dumps(vars(entry)), file=self.log_file, flush=True)
