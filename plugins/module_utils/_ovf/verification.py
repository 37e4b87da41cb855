"""Checking a package's files against its manifest as they stream past."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait

from .._model.errors import Refused
from .containers import Container, Member
from .manifest import ALGORITHMS, Digest, read_manifest


class Verification:
    def __init__(self, container: Container, descriptor: bytes) -> None:
        self._container, self._descriptor = container, descriptor
        self._begun = False
        self._expected: dict[str, Digest] | None = None  # None while a manifest may still come, at the end
        self._found: dict[str, dict[str, str]] = {}
        self._files: dict[str, list[str]] = {}

    def begin(self) -> None:
        if not self._begun:
            self._load(search=self._container.seeks)
            self._begun = True

    def finish(self) -> None:
        if self._expected is None:
            self._load(search=True)
            for name in self._files:
                self._require_entry(name)
            for name in self._found:
                self._compare(name)

    def watch(self, name: str, parts: list[Member]) -> Callable[[], Iterator[bytes]]:
        """The parts joined. A manifest may list a file's chunks, the whole, or both."""
        self._files[name] = [part.name for part in parts]
        self._require_entry(name)

        def joined() -> Iterator[bytes]:
            for part in parts:
                yield from self._hashed(part.name, part.pieces())

        return joined if parts[0].name == name else lambda: self._hashed(name, joined())

    def _load(self, *, search: bool) -> None:
        raw = self._container.manifest(search=search)
        if raw is None:
            self._expected = {} if search else None
            return
        self._expected = read_manifest(raw)
        name = self._container.descriptor_name
        descriptors = [listed for listed in self._expected if listed.lower().endswith(".ovf")]
        if name not in self._expected and len(descriptors) != 1:
            raise Refused(f"The package's manifest has no digest for {name}.")
        digest = self._expected.get(name) or self._expected[descriptors[0]]  # the descriptor may have been renamed
        found = hashlib.new(digest.algorithm, self._descriptor, usedforsecurity=False).hexdigest()
        digest.verify(found, name, "the manifest")

    def _require_entry(self, name: str) -> None:
        listed, parts = self._expected or {}, self._files[name]
        if listed and name not in listed and not listed.keys() >= set(parts):
            raise Refused(f"The package's manifest has no digest for {name}, so that file cannot be trusted.")
        if parts != [name] and (chunk := f"{name}.{len(parts):09}") in listed:
            raise Refused(f"The package lacks the chunk {chunk}, which its manifest lists.")

    def _hashed(self, name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        algorithms: Iterable[str] = ALGORITHMS
        if self._expected is not None:
            algorithms = [self._expected[name].algorithm] if name in self._expected else []
        hashes = {algorithm: hashlib.new(algorithm, usedforsecurity=False) for algorithm in algorithms}
        with ThreadPoolExecutor(1) as hasher:  # hashing and TLS both free the interpreter, so they can overlap
            for piece in pieces:
                updates = [hasher.submit(running.update, piece) for running in hashes.values()]
                yield piece
                wait(updates)
        self._found[name] = {algorithm: running.hexdigest() for algorithm, running in hashes.items()}
        self._compare(name)

    def _compare(self, name: str) -> None:
        if digest := (self._expected or {}).get(name):
            digest.verify(self._found[name][digest.algorithm], name, "the manifest")
