"""An OVF or OVA at a path or URL: its descriptor, and its files as verified streams. Nothing is stored or unpacked."""

import gzip
import io
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._model.errors import Refused
from . import limits
from .blob import PIECE_BYTES, Blob, LocalBlob
from .containers import Archive, Container, Directory, Member
from .descriptor import FileReference
from .manifest import read_checksum
from .parsing import read_descriptor
from .verification import Verification
from .web import WebAccess, WebBlob, open_session, public_url


@dataclass(frozen=True)
class Content:
    """A file as it is uploaded. With a length and an iterator, it serves as the `data` of a request."""

    size_bytes: int
    pieces: Callable[[], Iterator[bytes]]  # of about 1 MiB; raises Refused at the end if a digest is wrong

    def __len__(self) -> int:
        return self.size_bytes

    def __iter__(self) -> Iterator[bytes]:
        return self.pieces()


class Package:
    """For one thread at a time."""

    def __init__(self, blob: Blob) -> None:
        self._blob = blob
        self.label = blob.label
        self._container = _container(blob)
        raw = self._container.descriptor()
        self.descriptor = read_descriptor(raw)
        self.warnings: list[str] = []
        self._verification = Verification(self._container, raw)
        self._contents: dict[tuple[str, bool], Content] = {}

    def check(self, references: Iterable[FileReference], *, decompress: bool = True) -> None:
        """Before the first write: the descriptor matches the manifest, and the files are there and listed in it.

        An OVA on a server without Range shows its files only as they come, so there `content` finds what is amiss.
        """
        self._verification.begin()
        if isinstance(self._container, Directory):
            self._blob.verify()
        if self._container.seeks:
            for reference in references:
                self.content(reference, decompress=decompress)

    def content(self, reference: FileReference, *, decompress: bool = True) -> Content:
        """Chunks joined and gzip undone. A gzip file is read once more, beforehand, to learn its length."""
        self._verification.begin()
        if (reference.id, decompress) not in self._contents:
            content = self._stored(reference)
            if reference.gzip and decompress:
                content = _expanded(reference.name, content, self._expansion_limit(reference))
            self._contents[reference.id, decompress] = content
        return self._contents[reference.id, decompress]

    def expected_bytes(self, reference: FileReference) -> int:
        """For showing progress: as measured, or else as declared. It reads nothing."""
        known = self._contents.get((reference.id, True)) or self._contents.get((reference.id, False))
        return known.size_bytes if known else reference.size_bytes or 0

    def verify(self) -> None:
        """After the uploads and before the import is completed: a manifest that comes last, and `checksum`."""
        self._verification.finish()
        self._blob.verify()

    def _stored(self, reference: FileReference) -> Content:
        parts = self._parts(reference)
        size_bytes = sum(part.size_bytes for part in parts)
        if reference.size_bytes not in (None, size_bytes):
            if parts[-1].size_bytes == reference.chunk_bytes and size_bytes < (reference.size_bytes or 0):
                raise Refused(f"The package lacks the chunk {reference.name}.{len(parts):09}.")
            # Like ovftool: descriptors are often edited by hand, and a host refuses a disk that is cut short.
            self.warnings.append(
                f"{reference.name} has {size_bytes} bytes; the descriptor says {reference.size_bytes}."
            )
        return Content(size_bytes, self._verification.watch(reference.name, parts))

    def _parts(self, reference: FileReference) -> list[Member]:
        parts: list[Member] = []
        while reference.chunk_bytes and (part := self._container.find(f"{reference.name}.{len(parts):09}")):
            parts.append(part)
            if len(parts) > limits.MEMBERS:
                raise Refused(f"{reference.name} has more chunks than the limit of {limits.MEMBERS}.")
        if not parts and (whole := self._container.find(reference.name)):
            parts.append(whole)
        if not parts:
            raise Refused(f"The descriptor refers to {reference.name}, which is missing from {self.label}.")
        return parts

    def _expansion_limit(self, reference: FileReference) -> int:
        disk = next((disk for disk in self.descriptor.disks if disk.file_id == reference.id), None)
        if disk is None or disk.capacity_bytes is None:
            return limits.EXPANDED_BYTES
        return disk.capacity_bytes * 11 // 10 + (16 << 20)  # room for the image's own tables


@contextmanager
def open_package(src: str, *, checksum: str | None = None, access: WebAccess | None = None) -> Iterator[Package]:
    """Reads the descriptor and no more. `checksum` is that of the file at `src`."""
    expected = read_checksum(checksum) if checksum else None
    src, access = src.strip(), access or WebAccess()
    with ExitStack() as stack:
        blob: Blob
        if re.match(r"https?://", src, re.I):
            blob = WebBlob(src, stack.enter_context(open_session(src, access)))
        elif "://" in src:
            raise Refused(f"src must be a path, or an http or https URL; it is {public_url(src)}.")
        else:
            blob = LocalBlob(Path(os.path.expanduser(src)))
        stack.enter_context(closing(blob))
        if expected:
            blob.expect(expected)
        yield Package(blob)


def _container(blob: Blob) -> Container:
    """By content, as a download link need not end in .ova."""
    head = blob.read_at(0, tarfile.BLOCKSIZE)
    if head.startswith((b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ")):
        raise Refused(f"{blob.label} is a compressed archive. Unpack it, and give the .ova or .ovf inside.")
    if head[257:262] == b"ustar" or (blob.label.lower().endswith(".ova") and b"<" not in head[:8]):
        return Archive(blob, head)
    return Directory(blob, head)


def _expanded(name: str, stored: Content, limit_bytes: int) -> Content:
    def pieces() -> Iterator[bytes]:
        try:
            with gzip.GzipFile(fileobj=io.BufferedReader(_Joined(stored.pieces()), PIECE_BYTES)) as file:
                while piece := file.read(PIECE_BYTES):
                    yield piece
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise Refused(f"{name} is declared as gzip, but cannot be decompressed: {error}.") from error

    size_bytes = 0
    for piece in pieces():
        size_bytes += len(piece)
        if size_bytes > limit_bytes:
            raise Refused(f"{name} expands beyond its limit of {limit_bytes} bytes.")
    return Content(size_bytes, pieces)


class _Joined(io.RawIOBase):
    """Pieces as a file."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = pieces, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
