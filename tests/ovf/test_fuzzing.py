"""Seeded mutations: whatever the bytes, reading ends in a result or in a refusal."""

import random
import re
import tarfile
from collections import Counter

from ansible_collections.spindle.virt.plugins.module_utils._model.errors import Refused
from ansible_collections.spindle.virt.plugins.module_utils._ovf.hardware import hardware
from ansible_collections.spindle.virt.plugins.module_utils._ovf.manifest import read_manifest
from ansible_collections.spindle.virt.plugins.module_utils._ovf.package import open_package
from ansible_collections.spindle.virt.plugins.module_utils._ovf.parsing import read_descriptor
from ansible_collections.spindle.virt.plugins.module_utils._ovf.single import single_system
from ovf.packages import FIXTURES, files_of, fixture, ova, stand_in

ODD = [b"", b"-1", b"0", b"9" * 5000, b"${ip}", b"${domain}", "²".encode(), b"1e9", b"../a", b"web", b"base", b"17"]


def garble(chance, data):
    at = chance.randrange(len(data))
    return data[:at] + chance.randbytes(chance.randrange(3)) + data[at + chance.randrange(3) :]


def rewrite(chance, data):
    """Keeps the XML well-formed more often than not, to get past the parser."""
    for _edit in range(chance.randint(1, 3)):
        spot = chance.choice(list(re.finditer(rb'(?<==")[^"]*|(?<=>)[^<\s][^<]*|<[^<>]*/>', data)))
        data = data[: spot.start()] + chance.choice([*ODD, spot[0] * 2]) + data[spot.end() :]
    return data


def outcomes(rounds, attempt):
    counts = Counter()
    for seed in range(rounds):
        try:
            attempt(random.Random(seed))
            counts["read"] += 1
        except Refused:
            counts["refused"] += 1
    return counts


def test_mutated_descriptors():
    samples = [path.read_bytes() for path in sorted(FIXTURES.glob("*.ovf"))]

    def attempt(chance):
        descriptor = read_descriptor(chance.choice([garble, rewrite, rewrite])(chance, chance.choice(samples)))
        for system in descriptor.systems:
            hardware(descriptor, system, descriptor.default_deployment_option)
            single_system(descriptor, system, descriptor.default_deployment_option)

    assert min(outcomes(600, attempt)[outcome] for outcome in ("read", "refused")) > 100


def test_mutated_manifests():
    sample = files_of(fixture("media"))["package.mf"]
    counts = outcomes(1000, lambda chance: read_manifest(garble(chance, sample)))
    assert min(counts["read"], counts["refused"]) > 100


def test_a_mutated_archive_never_yields_wrong_content(tmp_path):
    sample = ova(files_of(fixture("media"), size=3500))
    headers = [at for at in range(0, len(sample), 512) if sample[at + 257 : at + 262] == b"ustar"]

    def with_edited_header(chance, data):
        at = chance.choice(headers)
        block = bytearray(data[at : at + 512])
        block[chance.choice([0, 124, 125, 130, 134, 156, 156, 345])] = chance.choice(b"\x00\xff\x8017LKSxg/")
        block[148:156] = b"%06o\0 " % tarfile.calc_chksums(bytes(block))[0]
        return data[:at] + block + data[at + 512 :]

    def attempt(chance):
        (tmp_path / "a.ova").write_bytes(chance.choice([garble, with_edited_header])(chance, sample))
        with open_package(str(tmp_path / "a.ova")) as package:
            found = {reference.name: b"".join(package.content(reference)) for reference in package.descriptor.files}
            package.verify()
        assert found == {name: stand_in(name, 3500) for name in found}

    assert min(outcomes(500, attempt)[outcome] for outcome in ("read", "refused")) > 30
