"""One file of a package, read at any offset, wherever it is kept."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from .._model.errors import Refused
from .manifest import Digest

PIECE_BYTES = 1 << 20


class Absent(Refused):
    """No such file."""


class Blob(ABC):
    label: str  # for messages: free of logins and tokens
    file_name: str  # as `sibling` takes it
    size_bytes: int | None
    seeks: bool  # False if reaching an offset means reading everything before it

    _checksum: Digest | None = None
    _hashed_bytes = 0

    @abstractmethod
    def read_at(self, offset: int, limit: int) -> bytes:
        """`limit` bytes, or fewer at the end of the file. Reports whatever it reads to `_observe`."""

    @abstractmethod
    def sibling(self, name: str) -> "Blob":
        """A file in this one's directory."""

    @abstractmethod
    def close(self) -> None: ...

    def pieces(self, offset: int, size_bytes: int) -> Iterator[bytes]:
        if self._checksum:
            self._hash_up_to(offset)
        for start in range(offset, offset + size_bytes, PIECE_BYTES):
            wanted = min(PIECE_BYTES, offset + size_bytes - start)
            piece = self.read_at(start, wanted)
            if len(piece) < wanted:
                raise Refused(f"{self.label} ends too early, after {start + len(piece)} bytes. Get it again.")
            yield piece

    def expect(self, checksum: Digest) -> None:
        """Hash the bytes as they pass, so that the checksum needs no reading of its own."""
        self._checksum, self._hash = checksum, hashlib.new(checksum.algorithm, usedforsecurity=False)

    def verify(self) -> None:
        if self._checksum:
            self._hash_up_to(None)
            self._checksum.verify(self._hash.hexdigest(), self.label, "checksum")

    def _observe(self, offset: int, data: bytes) -> None:
        if self._checksum and offset <= self._hashed_bytes < offset + len(data):
            self._hash.update(data[self._hashed_bytes - offset :])
            self._hashed_bytes = offset + len(data)

    def _hash_up_to(self, end: int | None) -> None:
        while end is None or self._hashed_bytes < end:
            wanted = PIECE_BYTES if end is None else min(PIECE_BYTES, end - self._hashed_bytes)
            if not self.read_at(self._hashed_bytes, wanted):
                return


class LocalBlob(Blob):
    seeks = True

    def __init__(self, path: Path) -> None:
        self.label, self.file_name = str(path), path.name
        self._path = path
        try:
            if not path.exists():
                raise Absent(f"The file {path} does not exist on the machine that runs this task.")
            if not path.is_file():
                raise Refused(f"{path} is not a file. Give the path of an .ova or an .ovf.")
            self._file = path.open("rb")
        except OSError as error:
            raise Refused(f"Cannot read {path}: {error.strerror}.") from error
        self.size_bytes: int = os.fstat(self._file.fileno()).st_size

    def read_at(self, offset: int, limit: int) -> bytes:
        try:
            data = os.pread(self._file.fileno(), limit, min(offset, self.size_bytes))
        except OSError as error:
            raise Refused(f"Cannot read {self.label}: {error.strerror}.") from error
        self._observe(offset, data)
        return data

    def sibling(self, name: str) -> Blob:
        path = self._path.parent / name
        if not Path(os.path.realpath(path)).is_relative_to(self._path.parent.resolve()):
            raise Refused(f"{path} is a link that leaves the package's directory. Put the file itself there.")
        return LocalBlob(path)

    def close(self) -> None:
        self._file.close()
