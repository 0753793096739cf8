"""The PDB reader against llvm-pdbutil, llvm-symbolizer and llvm-undname."""

import bisect
import random
import re
import zipfile
from struct import pack, pack_into, unpack_from

import pytest

from support import msf
from support.cli import needs_corpus
from support.paths import CORPUS
from support.symbols import (
    SOURCES,
    compile_for_windows,
    generated_source,
    link_for_windows,
    llvm_frames,
    name_addresses,
    pdb_identity,
    pdb_procedures,
    pdb_publics,
    pdb_sections,
    tool,
)

SHAPES = SOURCES / "shapes.cpp"
DBI = 3
NATIVE_PDBS = [CORPUS / "perfview/pdb/CppCon.pdb", CORPUS / "samply/WriteArgument.pdb"]


def build(folder, sources, *flags, machine="x86_64"):
    objects = [compile_for_windows(each, folder / f"{each.stem}.obj", *flags, machine=machine) for each in sources]
    return link_for_windows(objects, folder / "app.dll")


def name(pdb, addresses, identity=None):
    return name_addresses("pdb", pdb, identity or pdb_identity(pdb), addresses, pdb.parent)[0]


def every_address(pdb):
    return [address for _, code in pdb_procedures(pdb) for address in code]


def edited(pdb, folder, edit):
    streams = msf.read_streams(pdb.read_bytes())
    edit(streams)
    (folder / pdb.name).write_bytes(msf.write_streams(streams))
    return folder / pdb.name


def line_with(text):
    return next(number for number, line in enumerate(SHAPES.read_text().splitlines(), 1) if text in line)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return build(tmp_path_factory.mktemp("shapes"), [SHAPES], "-O2", "-g")


@pytest.mark.parametrize("machine, level", [("x86_64", "-O2"), ("x86_64", "-O0"), ("i686", "-O2"), ("aarch64", "-O1")])
def test_every_address_agrees_with_llvm(tmp_path, machine, level):
    sources = [SHAPES]
    for seed in (1, 2):
        sources.append(tmp_path / f"unit{seed}.cpp")
        sources[-1].write_text(generated_source(seed, 10))
    pdb = build(tmp_path, sources, level, "-g", machine=machine)
    owners = {address: procedure for procedure, code in pdb_procedures(pdb) for address in code}
    addresses = list(owners)
    theirs = llvm_frames(pdb.with_suffix(".dll"), addresses, "--relative-address")

    assert max(map(len, theirs)) >= 5
    for address, ours, frames in zip(addresses, name(pdb, addresses), theirs):
        assert ours.frames[-1] == frames[-1]._replace(function=owners[address]), hex(address)
        # LLVM 14 takes an inlined call's line from the row after the right one.
        assert [frame[:2] for frame in ours.frames[:-1]] == [frame[:2] for frame in frames[:-1]], hex(address)


def test_inlined_calls_have_their_source_lines(shapes):
    listing = tool("llvm-objdump", "-d", "--no-show-raw-insn", shapes.with_suffix(".dll"))
    call_ends = [int(address, 16) - 0x180000000 - 1 for address in re.findall(r"call.*\n *(\w+):", listing)]
    calls = {tuple((frame.function, frame.line) for frame in named.frames) for named in name(shapes, call_ends)}
    caller = ("shop::overloaded", line_with("pool.allocate()"))

    assert (("shop::Pool<Foo,8192>::allocate", line_with("take(BlockSize)")), caller) in calls
    assert (("shop::Pool<Foo,8192>::allocate", line_with("take(1)")), caller) in calls


def test_allocation_sites_give_their_types(shapes):
    listing = tool("llvm-objdump", "-d", "--no-show-raw-insn", shapes.with_suffix(".dll"))
    call_ends = [int(address, 16) - 0x180000000 - 1 for address in re.findall(r"call.*\n *(\w+):", listing)]
    addresses = every_address(shapes)
    typed = [(address, named) for address, named in zip(addresses, name(shapes, addresses)) if named.allocated_type]

    assert [(named.frames[0].function, named.allocated_type) for _, named in typed] == [
        ("make_foo", "Foo"),
        ("make_foo_pointer", "Foo*"),
    ]
    assert all(address in call_ends for address, _ in typed)


def comparable(text):
    """LLVM's spelling and ours differ in spaces, keywords and abbreviations."""
    text = re.sub(r"\b(struct|class|union|enum) ", "", text).replace("dtor", "destructor")
    return re.sub(r"[ `']", "", text)


@pytest.mark.parametrize("machine", ["x86_64", "i686"])
def test_publics_are_undecorated_as_llvm_does(tmp_path, machine):
    pdb = build(tmp_path, [SOURCES / "decorated.cpp", SHAPES], machine=machine)
    sections, publics = pdb_sections(pdb), pdb_publics(pdb)
    named = name(pdb, [sections[section - 1] + offset for _, section, offset in publics])
    ours = {symbol: each.frames[0].function for (symbol, _, _), each in zip(publics, named)}
    decorated = [symbol for symbol in ours if symbol.startswith("?")]
    options = ["--no-access-specifier", "--no-member-type"]
    theirs = tool("llvm-undname", *options, *decorated).splitlines()[1::3]

    # Where a symbol lies inside another, LLVM adds its signature and we give the name alone.
    nested = {
        "pointers<&global,&function,&Plain::method,global>",
        "`dynamic initializer for 'Holder<int>::instance''",
        "`with_locals'::`2'::Local::method",
        "types<`with_locals'::`2'::Local>",
        "`with_locals'::`1'::<lambda_1>::operator()<`with_locals'::`2'::Local>",
    }
    assert len(decorated) > 45 and nested | {"plain_c"} <= set(ours.values())
    for symbol, whole in zip(decorated, theirs, strict=True):
        pattern = rf"__(cdecl|thiscall){re.escape(comparable(ours[symbol]))}(\(|vtordisp|adjustor)"
        assert ours[symbol] in nested or re.search(pattern, comparable(whole)), symbol


def test_a_static_function_does_not_take_the_public_before_it(tmp_path):
    procedures = pdb_procedures(build(tmp_path, [SHAPES], "-O2", "-ffunction-sections", "-g"))
    publics_only = build(tmp_path, [SHAPES], "-O2", "-ffunction-sections")
    named = name(publics_only, [code[-1] for _, code in procedures])
    frames = {procedure: each.frames for (procedure, _), each in zip(procedures, named)}

    assert frames["make_foo"] == [("make_foo", "", 0)]
    assert frames["shop::`anonymous namespace'::hidden"] == []


def test_scattered_blocks_read_the_same(tmp_path, shapes):
    addresses = every_address(shapes)
    assert name(edited(shapes, tmp_path, lambda streams: None), addresses) == name(shapes, addresses)


def test_omap_leads_back_to_the_linkers_layout(tmp_path, shapes):
    procedures = [code for _, code in pdb_procedures(shapes)]
    moved = {0x50000 + 0x400 * i: code for i, code in enumerate(reversed(procedures))}

    def add_omap(streams):
        rows = [pack("<4I", start, code.start, start + len(code), 0) for start, code in moved.items()]
        extra = len(streams[DBI]) - unpack_from("<I", streams[DBI], 48)[0]
        (headers,) = unpack_from("<H", streams[DBI], extra + 2 * 5)
        new_headers = bytearray(streams[headers])
        pack_into("<I", new_headers, 12, 0x50000)
        for which, stream in [(3, len(streams)), (5, len(streams) + 1), (10, headers)]:
            pack_into("<H", streams[DBI], extra + 2 * which, stream)
        streams += [bytearray(b"".join(rows)), new_headers]

    pdb = edited(shapes, tmp_path, add_omap)
    after = name(pdb, [start + i for start, code in moved.items() for i in range(len(code))])
    before = name(shapes, [address for code in moved.values() for address in code])
    gaps = name(pdb, [procedures[0].start, *(start + len(code) for start, code in moved.items())])

    assert [(each.frames, each.allocated_type) for each in after] == [(e.frames, e.allocated_type) for e in before]
    assert not any(each.frames for each in gaps)


def test_separated_code_has_its_owners_name(tmp_path, shapes):
    code = dict(pdb_procedures(shapes))
    cold, owner, text = code["plain_c"], code["make_foo"], pdb_sections(shapes)[0]

    def separate(streams):
        stream = next(each for each in streams if each[:4] == pack("<I", 4) and b"plain_c\0" in each)
        kind_at = stream.index(b"plain_c\0") - 35 - 2
        pack_into("<H", stream, kind_at, 0x1132)
        pack_into("<4I2H", stream, kind_at + 10, len(cold), 0, cold.start - text, owner.start - text, 1, 1)

    (named,) = name(edited(shapes, tmp_path, separate), [cold.start + 5])
    assert (named.frames[0].function, named.frames[0].line) == ("make_foo", line_with("take(n) != nullptr"))


def test_the_age_is_the_dbi_streams(tmp_path, shapes):
    pdb = edited(shapes, tmp_path, lambda streams: pack_into("<I", streams[1], 8, 7))
    guid, address = pdb_identity(shapes)[:32], every_address(shapes)[:1]

    assert name(pdb, address, guid.lower() + "1")[0].frames
    for other in (guid + "7", "0" * 32 + "1"):
        (named,), status = name_addresses("pdb", pdb, other, address, tmp_path)
        assert not named.frames and "another build" in status


def test_damage_never_crashes(tmp_path, shapes):
    identity, addresses, chance = pdb_identity(shapes), every_address(shapes), random.Random(3)

    def damage(streams):
        for stream in chance.choices([each for each in streams[2:] if len(each) > 64], k=20):
            stream[chance.randrange(12, len(stream))] = chance.choice([0, 0x7F, 0x80, 0xFF])

    results = [name(edited(shapes, tmp_path, damage), addresses, identity) for _ in range(60)]
    assert sum(any(named.frames for named in result) for result in results) > 30

    (tmp_path / shapes.name).write_bytes(shapes.read_bytes()[:-5000])
    assert "cut off" in name_addresses("pdb", shapes, identity, addresses, tmp_path)[1]


@needs_corpus
@pytest.mark.parametrize("pdb", NATIVE_PDBS, ids=lambda pdb: pdb.name)
def test_every_function_of_the_corpus(pdb):
    owners = {}
    for procedure, code in pdb_procedures(pdb):
        for address in code:
            owners.setdefault(address, set()).add(procedure)
    assert len(owners) > 2000
    for (address, names), named in zip(owners.items(), name(pdb, list(owners))):
        assert named.frames[-1].function in names, hex(address)

    sections = pdb_sections(pdb)
    starts = [sections[section - 1] + offset for _, section, offset in pdb_publics(pdb)]
    assert all(named.frames and "?" not in named.frames[-1].function for named in name(pdb, starts))


@needs_corpus
@pytest.mark.parametrize("pdb", NATIVE_PDBS, ids=lambda pdb: pdb.name)
def test_every_line_of_the_corpus(pdb):
    sections, expected, file, section = pdb_sections(pdb), {}, "", 0
    for row in tool("llvm-pdbutil", "dump", "-l", pdb).splitlines():
        if match := re.match(r"\s*(.*) \((MD5|SHA|no checksum)", row):
            file = match[1]
        elif match := re.match(r"\s*(\d{4}):\w+-\w+, line", row):
            section = sections[int(match[1]) - 1]
        else:
            for line, offset in re.findall(r"(\d+|NSI|ASI) +([0-9A-F]{8})", row):
                expected.setdefault(section + int(offset, 16), set()).add((file, int(line) if line.isdigit() else 0))
    addresses = sorted(set(expected) & set(every_address(pdb)))

    assert len(addresses) > 200
    for address, named in zip(addresses, name(pdb, addresses)):
        assert named.frames[-1][1:] in expected[address], hex(address)


@needs_corpus
def test_msvc_inline_sites():
    pdb = NATIVE_PDBS[0]
    (start,) = name(pdb, [4096])
    inlined = {frame.function for named in name(pdb, every_address(pdb)) for frame in named.frames[:-1]}

    assert start.frames[-1][1:] == (r"C:\PerfViewTestData\CppCon\CppCon.cpp", 7)
    assert "std::basic_ostream<char,std::char_traits<char> >::sentry::~sentry" in inlined
    assert "std::ios_base::rdstate" in inlined


@needs_corpus
@pytest.mark.parametrize("member", [1, 2, 3])
def test_every_public_of_the_ngen_pdbs(tmp_path, member):
    with zipfile.ZipFile(CORPUS / "perfview/net.4.5.x86.etl.zip") as archive:
        path = archive.namelist()[member]
        *_, identity, file = path.split("\\")
        (tmp_path / file).write_bytes(archive.read(path))
    sizes = map(int, re.findall(r"size = (\d+)", tool("llvm-pdbutil", "dump", "-section-map", tmp_path / file)))
    sections = [0x1000]
    for size in sizes:
        sections.append(sections[-1] + -(-size // 0x1000) * 0x1000)
    names = {}
    for symbol, section, offset in pdb_publics(tmp_path / file):
        names.setdefault(sections[section - 1] + offset, set()).add(symbol)
    starts = sorted(names)
    addresses = [start + step for start in starts for step in (0, 1)]

    assert len(starts) > 10000
    for address, named in zip(addresses, name(tmp_path / file, addresses, identity)):
        assert named.frames[0].function in names[starts[bisect.bisect(starts, address) - 1]]


@needs_corpus
def test_managed_pdbs_name_nothing():
    portable, managed = (CORPUS / "perfview/pdb" / file for file in ("CsPortablePdb1.pdb", "CsDesktopProj.pdb"))

    assert "portable .NET PDB" in name_addresses("pdb", portable, "0" * 33, [0x2050], portable.parent)[1]
    assert not any(named.frames and named.frames[0].function for named in name(managed, range(0x1000, 0x3000, 8)))
