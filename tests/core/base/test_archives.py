import gzip
import io
import random
import stat
import tarfile
import tracemalloc
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from marketplace.core.base.archives import ArchiveLimits, pack, unpack
from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.limits import MIB
from marketplace.core.uploads import open_upload

FILES = {"a.json": File(b"{}"), ".x/run": File(b"#!", executable=True), ".x/empty": File(b"")}


def member(name, content=b"", **fields):
    header = tarfile.TarInfo(name)
    header.size = len(content)
    for field, value in fields.items():
        setattr(header, field, value)
    return header.tobuf() + content + bytes(-len(content) % 512)


def tar(*members):
    return gzip.compress(b"".join(members) + bytes(1024), 1)


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content, mode in members:
            info = zipfile.ZipInfo(name)
            info.external_attr = mode << 16
            archive.writestr(info, content, method)
    return packed.getvalue()


def unpack_zip(stream):
    return open_upload(stream.read(), is_zip=True).files


def code_of(packed, read=unpack):
    with pytest.raises(InvalidPackage) as refusal:
        read(io.BytesIO(packed))
    return refusal.value.findings[0].code


paths = st.lists(st.text("aZé翻 -", min_size=1, max_size=70), min_size=1, max_size=3).map("/".join)


@given(st.dictionaries(paths, st.builds(File, st.binary(max_size=600), st.booleans())))
def test_packing_is_deterministic_and_loses_nothing(files):
    files |= FILES
    assert pack(files) == pack(dict(reversed(files.items())))
    assert unpack(io.BytesIO(pack(files))) == files


def test_other_programs_read_what_is_packed():
    packed = pack(FILES)
    assert packed[4:8] == bytes(4)  # gzip's time stamp
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        found = [(entry.name, entry.mode, entry.mtime) for entry in archive]
    assert found == [(".x/empty", 0o644, 0), (".x/run", 0o755, 0), ("a.json", 0o644, 0)]


@pytest.mark.parametrize("prefix", ["", "./", "demo-1.0/", "./demo/"])
def test_folders_wrappers_and_litter_are_passed_over(prefix):
    long_name = tarfile.TarInfo(prefix + "n" * 150).tobuf(tarfile.GNU_FORMAT)
    packed = tar(
        tarfile.TarInfo.create_pax_global_header({"comment": "a commit"}),
        member("._demo", b"litter"),
        member(prefix or ".", type=tarfile.DIRTYPE),
        member(prefix + ".x/.DS_Store", b"litter"),
        member(prefix + "a", b"1", pax_headers={"SCHILY.xattr.com.apple.provenance": "\1\n"}),
        long_name,
    )
    assert unpack(io.BytesIO(packed)) == {"a": File(b"1"), "n" * 150: File(b"")}


REFUSED = {
    "symlink": (tar(member("a", type=tarfile.SYMTYPE, linkname="b")), "not-a-regular-file"),
    "hard link": (tar(member("a", type=tarfile.LNKTYPE, linkname="b")), "not-a-regular-file"),
    "device": (tar(member("a", type=tarfile.CHRTYPE)), "not-a-regular-file"),
    "absolute": (tar(member("/a")), "unsafe-path"),
    "drive": (tar(member("C:/a")), "unsafe-path"),
    "parent": (tar(member("a/../../b")), "unsafe-path"),
    "parent folder": (tar(member("..", type=tarfile.DIRTYPE)), "unsafe-path"),
    "backslash": (tar(member("..\\b")), "unsafe-path"),
    "long path": (tar(member("a/" * 5000)), "unsafe-path"),
    "twice": (tar(member("a"), member("./a")), "duplicate-path"),
    "sparse": (tar(member("a", type=tarfile.GNUTYPE_SPARSE)), "bad-archive"),
    "pax sparse": (tar(member("a", pax_headers={"GNU.sparse.major": "1"})), "bad-archive"),
    "negative": (tar(member("a", pax_headers={"size": "-1"})), "bad-archive"),
    "huge header": (tar(member("a", pax_headers={"comment": "x" * MIB})), "bad-archive"),
    "bad header": (tar(member("a"), b"x" * 512), "bad-archive"),
    "after the end": (tar(member("a"), bytes(1024), member("b")), "bad-archive"),
    "no end": (gzip.compress(member("a")), "bad-archive"),
    "not gzip": (b"hello", "bad-archive"),
    "empty": (b"", "bad-archive"),
    "huge file": (tar(member("a", size=2**40)), "package-too-large"),
    "many files": (tar(*(member(f"{n}") for n in range(1001))), "too-many-files"),
    "many folders": (tar(member("a", type=tarfile.DIRTYPE) * 9000), "too-many-files"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_are_findings(case):
    packed, code = REFUSED[case]
    assert code_of(packed) == code
    if case != "many folders":  # a checkout may have that many
        assert code_of(packed, lambda stream: open_upload(stream.read(), is_zip=False)) == code


def test_every_truncation_is_refused():
    packed = pack(FILES)
    assert {code_of(packed[:length]) for length in range(len(packed))} == {"bad-archive"}


def test_bombs_are_refused_without_being_expanded():
    zeros = gzip.compress(bytes(MIB)) * 1000
    bombs = [
        (gzip.compress(member("a", size=1000 * MIB)) + zeros, unpack),
        (pack(FILES) + zeros, unpack),
        (zipped(("a", bytes(51 * MIB), 0)), unpack_zip),
    ]
    tracemalloc.start()
    codes = [code_of(*bomb) for bomb in bombs]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert codes == ["package-too-large", "bad-archive", "package-too-large"]
    assert peak < 8 * MIB


def test_an_endless_stream_is_cut_off():
    with pytest.raises(InvalidPackage, match="10 MiB packed"):
        unpack(type("Endless", (), {"read": lambda self, size: bytes(size)})())


def test_an_installer_may_skip_links_and_set_its_own_limits():
    packed = tar(member("link", type=tarfile.SYMTYPE), *(member(f"{n}") for n in range(1001)))
    assert len(unpack(io.BytesIO(packed), ArchiveLimits(files=1001, skip_links=True))) == 1001


def test_a_zip_is_read_like_a_tar():
    packed = zipped(
        ("demo/", b"", stat.S_IFDIR),
        ("demo/a.json", b"{}", 0),
        ("demo/.x/run", b"#!", stat.S_IFREG | 0o755),
        ("demo\\.x\\empty", b"", 0),
        ("__MACOSX/demo/._a.json", b"litter", 0),
    )
    assert unpack_zip(io.BytesIO(packed)) == FILES
    assert code_of(zipped(("a", b"b", stat.S_IFLNK)), unpack_zip) == "not-a-regular-file"
    assert code_of(zipped(("..\\a", b"", 0)), unpack_zip) == "unsafe-path"
    assert code_of(zipped(("a", b"", 0), method=zipfile.ZIP_BZIP2), unpack_zip) == "bad-archive"


def test_damage_anywhere_gives_files_or_a_finding():
    chance = random.Random(1)
    plain_tar = member("é" * 60, b"1") + member("b") + bytes(1024)
    plain_zip = zipped(("é", b"1" * 50, 0), ("b", b"", 0))
    for plain, wrap, read in ((plain_tar, gzip.compress, unpack), (plain_zip, bytes, unpack_zip)):
        for _ in range(1500):
            damaged = bytearray(plain)
            damaged[chance.randrange(min(len(plain), 700))] = chance.randrange(256)
            with suppress(InvalidPackage):
                assert len(read(io.BytesIO(wrap(damaged)))) <= 2
