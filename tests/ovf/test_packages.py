import gzip
import hashlib
import io
import tarfile
from contextlib import ExitStack

import pytest
from ansible_collections.spindle.virt.plugins.module_utils._model.errors import Failed, Refused
from ansible_collections.spindle.virt.plugins.module_utils._ovf.manifest import read_checksum, read_manifest
from ansible_collections.spindle.virt.plugins.module_utils._ovf.package import open_package
from ansible_collections.spindle.virt.plugins.module_utils._ovf.web import WebAccess
from ovf.packages import files_of, fixture, manifest, ova, stand_in, web_server, write_ova, write_ovf
from spindle_lab.certificates import Authority

MEDIA = files_of(fixture("media"))
CONTENTS = {name: stand_in(name) for name in ("tools.iso", "packed disk.vmdk.gz", "磁盘.vmdk", "firmware.nvram")}
FORMS = ["ovf", "ova", "ovf url", "ovf url bare", "ova url", "ova url no-range", "ova url bare"]


@pytest.fixture(params=FORMS)
def publish(request, tmp_path):
    """Gives the `src` of these files in one form. A bare server sends neither ranges nor lengths."""
    form, *server = request.param.split()

    def published(files):
        if not server:
            return (write_ova if form == "ova" else write_ovf)(tmp_path, files)
        served = {"package.ova": ova(files)} if form == "ova" else files
        site = stack.enter_context(web_server(served, ranges=server == ["url"], lengths="bare" not in server))
        return f"{site.url}/package.{form}"

    with ExitStack() as stack:
        yield published


def read_all(src, order=list, **options):
    with open_package(src, **options) as package:
        package.check(package.descriptor.files)
        found = {}
        for reference in order(package.descriptor.files):
            content = package.content(reference)
            found[reference.name] = b"".join(content)
            assert len(found[reference.name]) == len(content)
        package.verify()
    return found


def manifest_last(files):
    return {**{name: data for name, data in files.items() if name != "package.mf"}, "package.mf": files["package.mf"]}


@pytest.mark.parametrize("order", [list, reversed])
def test_files_come_joined_and_decompressed_in_any_order(publish, order):
    assert read_all(publish(MEDIA), order) == CONTENTS


@pytest.mark.parametrize("arrange", [dict, manifest_last])
@pytest.mark.parametrize("name", ["package.ovf", "tools.iso", "磁盘.vmdk.000000001"])
def test_an_altered_file_is_caught_wherever_the_manifest_is(publish, arrange, name):
    with pytest.raises(Refused, match=f"{name} has the sha256 digest"):
        read_all(publish(arrange({**MEDIA, name: MEDIA[name][:-1] + b" "})))


@pytest.mark.parametrize("arrange", [dict, manifest_last])
def test_a_file_that_the_manifest_omits_is_refused(publish, arrange):
    listed = {name: data for name, data in MEDIA.items() if name != "tools.iso"}
    with pytest.raises(Refused, match=r"no digest for tools\.iso"):
        read_all(publish(arrange({**MEDIA, "package.mf": manifest(listed)})))


def test_the_manifest_is_found_beside_a_descriptor_that_a_download_left_with_an_escape_in_its_name(tmp_path):
    files = {name.replace("package", "my%20app"): data for name, data in MEDIA.items()}
    write_ovf(tmp_path, files | {"tools.iso": bytes(5000)})
    with pytest.raises(Refused, match=r"tools\.iso has the sha256 digest"):
        read_all(str(tmp_path / "my%20app.ovf"))


def test_a_missing_file_is_named(publish):
    with pytest.raises(Refused, match=r"firmware\.nvram, which is missing"):
        read_all(publish({name: data for name, data in MEDIA.items() if name != "firmware.nvram"}))


def test_checksum_covers_the_file_at_src(publish):
    src = publish(MEDIA)
    digest = hashlib.sha512(ova(MEDIA) if src.endswith(".ova") else MEDIA["package.ovf"]).hexdigest()
    assert read_all(src, reversed, checksum=f"SHA512: {digest.upper()}") == CONTENTS
    with pytest.raises(Refused, match=f"digest {digest}, but checksum says"):
        read_all(src, checksum="sha512:" + "0" * 128)


def test_a_missing_last_chunk_is_noticed_without_a_manifest(tmp_path):
    files = files_of(fixture("media").replace(b"ovf:chunkSize", b'ovf:size="5000" ovf:chunkSize'), algorithm=None)
    del files["磁盘.vmdk.000000001"]
    with pytest.raises(Refused, match=r"lacks the chunk 磁盘\.vmdk\.000000001"):
        read_all(write_ovf(tmp_path, files))


def test_a_server_without_range_is_read_once_checksum_included():
    archive = ova(manifest_last(files_of(fixture("collection"), size=1_500_000)))
    with web_server({"download": archive}, ranges=False) as site:
        assert len(read_all(f"{site.url}/download?id=1", checksum=hashlib.sha256(archive).hexdigest())) == 3
    assert len(site.requests) == 1


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_that_breaks_off_is_resumed(ranges):
    with web_server({"a.ova": ova(MEDIA)}, ranges=ranges) as site:
        site.cuts.append(9000)
        assert read_all(f"{site.url}/a.ova") == CONTENTS


def test_a_package_that_changes_between_two_reads_is_refused():
    with web_server({"a.ova": ova(MEDIA)}) as site, open_package(f"{site.url}/a.ova") as package:
        package.check(package.descriptor.files)
        site.files["a.ova"] = ova({**MEDIA, "tools.iso": bytes(5000)})
        with pytest.raises(Failed, match="changed on the server"):
            list(package.content(package.descriptor.files[0]))


def test_the_login_does_not_follow_a_redirect_to_another_server():
    with web_server({"b.ova": ova(MEDIA)}) as mirror, web_server({}, login="me:pä:ss") as site:
        site.redirects["a.ova"] = f"{mirror.url}/b.ova"
        assert read_all(f"{site.url}/a.ova", access=WebAccess("me", "pä:ss")) == CONTENTS
    assert {headers["Authorization"] for _name, headers in mirror.requests} == {None}


def test_a_login_or_token_in_the_url_works_and_is_never_quoted():
    with web_server(MEDIA, login="me:s3cret") as site:
        base = site.url.replace("//", "//me:s3cret@")
        assert read_all(f"{base}/package.ovf") == CONTENTS
        with pytest.raises(Refused) as refusal:
            read_all(f"{base}/other.ovf?token=s3cret")
    assert str(refusal.value) == f"{site.url}/other.ovf answered HTTP 404."


def test_tls_is_verified_and_never_given_up_on_a_redirect(tmp_path):
    authority = Authority(tmp_path)
    trusting = WebAccess(ca_path=str(authority.path))
    with web_server(MEDIA, tls=authority.issue("web").context) as site, web_server(MEDIA) as plain:
        assert read_all(f"{site.url}/package.ovf", access=trusting) == CONTENTS
        assert read_all(f"{site.url}/package.ovf", access=WebAccess(validate_certs=False)) == CONTENTS
        with pytest.raises(Failed, match="could not be verified"):
            read_all(f"{site.url}/package.ovf")
        site.redirects["moved.ovf"] = f"{plain.url}/package.ovf"
        with pytest.raises(Refused, match="not HTTPS"):
            read_all(f"{site.url}/moved.ovf", access=trusting)
    assert plain.requests == []


def test_an_archive_made_by_hand_is_read(tmp_path):
    by_hand = {
        f"./export/{name}": data for name, data in {"._package.ovf": b"x", **dict(reversed(MEDIA.items()))}.items()
    }
    assert read_all(write_ova(tmp_path, by_hand)) == CONTENTS


def test_a_link_cannot_lead_out_of_the_directory(tmp_path):
    src = write_ovf(tmp_path / "package", MEDIA)
    (tmp_path / "package/tools.iso").rename(tmp_path / "private")
    (tmp_path / "package/tools.iso").symlink_to(tmp_path / "private")
    with pytest.raises(Refused, match="leaves the package's directory"):
        read_all(src)


def header(name, **fields):
    member = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(member, field, value)
    return member.tobuf(tarfile.GNU_FORMAT)


BAD_ARCHIVES = {
    "more members than the limit": lambda: header("d", type=tarfile.DIRTYPE) * 1025,
    "a link, a device": lambda: header("tools.iso", type=tarfile.SYMTYPE, linkname="other") + ova(MEDIA),
    "two files called": lambda: header("tools.iso") + ova(MEDIA),
    "headers beyond the limit": lambda: header("x", type=tarfile.XHDTYPE, size=1 << 40),
    "not a valid tar": lambda: header("x", type=tarfile.GNUTYPE_LONGNAME) * 2000,
    "cut short": lambda: ova(MEDIA)[:9000],
    "holds no .ovf": lambda: ova({"a.txt": b"a"}),
    "compressed archive": lambda: gzip.compress(ova(MEDIA)),
    "limit of 8 MiB": lambda: ova({"a.ovf": bytes(9 << 20)}),
    "manifest is larger": lambda: ova({**MEDIA, "package.mf": bytes(2 << 20)}),
    "cannot be decompressed": lambda: ova({**files_of(fixture("media"), algorithm=None), "packed disk.vmdk.gz": b"x"}),
}


@pytest.mark.parametrize("message", BAD_ARCHIVES)
def test_a_bad_archive_is_refused(tmp_path, message):
    (tmp_path / "a.ova").write_bytes(BAD_ARCHIVES[message]())
    with pytest.raises(Refused, match=message):
        read_all(str(tmp_path / "a.ova"))


def test_gzip_cannot_expand_far_beyond_its_disk(tmp_path):
    files = files_of(fixture("media").replace(b"1073741824", b"1048576"), algorithm=None)
    files["packed disk.vmdk.gz"] = gzip.compress(bytes(1 << 20)) * 1000
    with pytest.raises(Refused, match="expands beyond its limit"):
        read_all(write_ovf(tmp_path, files))


def test_a_member_over_8_gib_is_found(tmp_path):
    with open(tmp_path / "a.ova", "wb") as file:
        file.write(ova({"a.ovf": fixture("wrapped")}).rstrip(b"\0"))
        file.seek(-file.tell() % 512, io.SEEK_CUR)
        file.write(header("disk.vmdk", size=9 << 30))
        file.truncate(file.tell() + (9 << 30) + 1024)
    with open_package(str(tmp_path / "a.ova")) as package:
        assert len(package.content(package.descriptor.files[0])) == 9 << 30


@pytest.mark.parametrize("line", ["SHA1(a (1).vmdk)= {}\n", "\ufeffsha1 (./a%20(1).vmdk) = {} \r\n\r\n"])
def test_manifests_are_read_as_tools_write_them(line):
    assert read_manifest(line.format("AB" * 20).encode()) == {"a (1).vmdk": read_checksum("sha1:" + "ab" * 20)}


@pytest.mark.parametrize("line", ["MD5(a)= " + "0" * 32, "SHA256(a)= 00", "<html>"])
def test_a_manifest_line_that_cannot_be_checked_is_refused(line):
    with pytest.raises(Refused, match="Line 2 of the manifest"):
        read_manifest(f"\n{line}".encode())
