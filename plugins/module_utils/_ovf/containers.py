"""The two forms of a package: a tar archive (OVA), and a descriptor with files beside it."""

import posixpath
import tarfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, cast

from .._model.errors import Refused
from . import limits
from .blob import PIECE_BYTES, Absent, Blob
from .names import member_name


@dataclass(frozen=True)
class Member:
    name: str
    size_bytes: int
    pieces: Callable[[], Iterator[bytes]]


class Container(Protocol):
    descriptor_name: str
    seeks: bool  # False if looking for a file costs a download of all before it

    def descriptor(self) -> bytes:
        """Up to one byte more than the limit."""

    def manifest(self, *, search: bool) -> bytes | None:
        """Without `search`, only if it is found without a long download."""

    def find(self, name: str) -> Member | None: ...


class Directory:
    seeks = True

    def __init__(self, blob: Blob, head: bytes) -> None:
        self._blob, self._head = blob, head
        self.descriptor_name = member_name(posixpath.basename(blob.label))

    def descriptor(self) -> bytes:
        return self._head + self._blob.read_at(len(self._head), limits.DESCRIPTOR_BYTES + 1 - len(self._head))

    def manifest(self, *, search: bool) -> bytes | None:
        try:
            with closing(self._blob.sibling(f"{posixpath.splitext(self._blob.file_name)[0]}.mf")) as blob:
                return blob.read_at(0, limits.MANIFEST_BYTES + 1)
        except Absent:
            return None

    def find(self, name: str) -> Member | None:
        try:
            with closing(self._blob.sibling(name)) as blob:
                size_bytes = _measure(blob) if blob.size_bytes is None else blob.size_bytes
        except Absent:
            return None
        return Member(name, size_bytes, partial(self._pieces, name, size_bytes))

    def _pieces(self, name: str, size_bytes: int) -> Iterator[bytes]:
        with closing(self._blob.sibling(name)) as blob:
            yield from blob.pieces(0, size_bytes)


def _measure(blob: Blob) -> int:
    """An upload must state its length, and a server need not."""
    size_bytes = 0
    while piece := blob.read_at(size_bytes, PIECE_BYTES):
        size_bytes += len(piece)
    return size_bytes


class Archive:
    """Reads headers only as far as it must, so that a server without Range is read once."""

    def __init__(self, blob: Blob, head: bytes) -> None:
        self._blob = blob
        self.seeks = blob.seeks
        self._members: dict[str, tarfile.TarInfo] = {}
        self._manifest: bytes | None = None
        self._unread = self._headers(head)
        path = self._search(lambda name: name.lower().endswith(".ovf"))
        if path is None:
            raise Refused(f"{blob.label} holds no .ovf descriptor, so it is not an OVA.")
        self._directory, self.descriptor_name = posixpath.split(path)

    def descriptor(self) -> bytes:
        return self._read(posixpath.join(self._directory, self.descriptor_name), limits.DESCRIPTOR_BYTES)

    def manifest(self, *, search: bool) -> bytes | None:
        """It follows the descriptor, or is last (DSP0243, "Distribution as a Single File")."""
        if search or self.seeks:
            self._search(lambda name: False)
        elif len(self._members) == 1:
            next(self._unread, None)
        return self._manifest

    def find(self, name: str) -> Member | None:
        path = self._search(posixpath.join(self._directory, name).__eq__)
        if path is None:
            return None
        header = self._members[path]
        return Member(name, header.size, partial(self._blob.pieces, header.offset_data, header.size))

    def _read(self, path: str, limit: int) -> bytes:
        header = self._members[path]
        return b"".join(self._blob.pieces(header.offset_data, min(header.size, limit + 1)))

    def _search(self, wanted: Callable[[str], bool]) -> str | None:
        return next(filter(wanted, self._members), None) or next(filter(wanted, self._unread), None)

    def _headers(self, head: bytes) -> Iterator[str]:
        label = self._blob.label
        try:
            with tarfile.open(fileobj=cast(Any, _HeaderReader(self._blob, head)), mode="r:", encoding="utf-8") as tar:
                for count, header in enumerate(tar, 1):
                    if count > limits.MEMBERS:
                        raise Refused(f"{label} has more members than the limit of {limits.MEMBERS}.")
                    name = member_name(header.name)
                    if header.isdir() or posixpath.basename(name).startswith("._"):  # macOS adds these
                        continue
                    if not header.isreg() or header.issparse() or header.size < 0:
                        raise Refused(f"In {label}, {name!r} is a link, a device or sparse. An OVA holds plain files.")
                    if self._members.setdefault(name, header) is not header:
                        raise Refused(f"{label} holds two files called {name!r}.")
                    if self._manifest is None and name.lower().endswith(".mf"):
                        self._manifest = self._read(name, limits.MANIFEST_BYTES)
                    yield name
        except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
            raise Refused(f"{label} is cut short or is not a valid tar archive ({error}). Get it again.") from error


class _HeaderReader:
    """The file that tarfile sees. It would read an extended header of any size, and any number of them."""

    def __init__(self, blob: Blob, head: bytes) -> None:
        self._blob, self._head = blob, head
        self._position = self._total_bytes = 0

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        if position < 0:
            raise ValueError("a member has a negative size")
        self._position = position

    def read(self, size: int) -> bytes:
        self._total_bytes += size
        if not 0 <= size <= limits.TAR_HEADER_BYTES or self._total_bytes > limits.MEMBERS * 2048:
            raise Refused(f"{self._blob.label} has tar headers beyond the limit of {limits.TAR_HEADER_BYTES} bytes.")
        if (self._position, size) == (0, len(self._head)):
            data = self._head
        elif size == 1 and not self._blob.seeks:
            data = b"\0"  # tarfile probes a member's last byte, which we may have passed; reading it finds a cut too
        else:
            data = self._blob.read_at(self._position, size)
        self._position += len(data)
        return data
