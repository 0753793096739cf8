"""ELF and DWARF names against llvm-symbolizer, nm and readelf."""

import os
import re
import shutil

import pytest

from support.symbols import SOURCES, build_id, elf_functions, generated_source, llvm_frames, name_addresses, tool

SHAPES = SOURCES / "shapes.cpp"


def build(folder, *flags, compiler="g++", sources=(SHAPES,)):
    folder.mkdir(exist_ok=True)
    tool(compiler, "-shared", "-fPIC", "-Wl,--build-id", *flags, *sources, "-o", "libshapes.so", folder=folder)
    return folder / "libshapes.so"


def own_code(binary):
    return [address for code in elf_functions(binary).values() for address in code]


def name(binary, addresses, symbols="", identity=None):
    return name_addresses("elf", binary, identity or build_id(binary), addresses, symbols)[0]


def functions(named):
    return {frame.function for each in named for frame in each.frames}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return build(tmp_path_factory.mktemp("whole"), "-O2", "-g")


@pytest.fixture
def stripped(tmp_path, whole):
    (tmp_path / "bin").mkdir()
    tool("objcopy", "--strip-all", whole, tmp_path / "bin" / whole.name)
    return tmp_path / "bin" / whole.name


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("g++", "-O2 -g"),
        ("g++", "-O0 -g"),
        ("g++", "-O2 -gdwarf-4 -gz"),
        ("g++", "-O2 -g -flto"),
        ("g++", "-O2 -g -ffunction-sections -Wl,--gc-sections -fdebug-types-section"),
        ("clang++", "-O2 -g"),
        ("clang++", "-O2 -gdwarf-4 -ffunction-sections -fuse-ld=lld"),
    ],
)
def test_every_address_has_llvms_lines(tmp_path, compiler, flags):
    (tmp_path / "unit.cpp").write_text(generated_source(1, 10))
    binary = build(tmp_path, *flags.split(), compiler=compiler, sources=[SHAPES, "unit.cpp"])
    addresses = own_code(binary)
    named = name(binary, addresses)
    theirs = llvm_frames(binary, addresses)

    assert max(map(len, theirs)) >= 5
    for address, ours, frames in zip(addresses, named, theirs):
        assert [frame.line for frame in ours.frames] == [frame.line for frame in frames], hex(address)
        for frame, other in zip(ours.frames, frames):
            assert not frame.line or frame.file == os.path.normpath(other.file), hex(address)
    assert functions(named) >= {
        "shop::Pool<Foo, 8192>::allocate",
        "shop::(anonymous namespace)::hidden",
        "shop::(anonymous namespace)::hidden_inner",
        "shop::overloaded",
        "shop::Box<shop::Box<Foo> >::Box",
        "shop::Box<shop::Box<Foo> >::~Box",
        "shop::Box<shop::Box<Foo> >::operator<",
        "make_foo",
        "plain_c",
    }
    assert any(re.fullmatch(r"shop::overloaded\(char const\*\)::.*::operator\(\)", each) for each in functions(named))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_split_dwarf_reads_as_whole_dwarf(tmp_path, compiler):
    results = []
    for flags in (["-g"], ["-g", "-gsplit-dwarf"]):
        folder = tmp_path / str(len(flags))
        folder.mkdir()
        tool(compiler, "-O2", "-fPIC", *flags, "-c", SHAPES, folder=folder)
        binary = build(folder, sources=["shapes.o"])
        results.append(name(binary, own_code(binary)))
    assert results[0] == results[1]


def test_the_symbol_table_gives_the_same_names_as_dwarf(tmp_path, whole):
    tool("objcopy", "--strip-debug", whole, tmp_path / whole.name)
    addresses = own_code(whole)

    for bare, full in zip(name(tmp_path / whole.name, addresses), name(whole, addresses)):
        assert bare.frames == [(full.frames[-1].function, "", 0)]
        assert bare.function_offset == full.function_offset


def test_allocate_gives_its_type(whole):
    for named in name(whole, own_code(whole)):
        is_in_pool = any(frame.function.endswith("::allocate") for frame in named.frames)
        assert named.allocated_type == ("Foo" if is_in_pool else "")


def test_nameless_code_is_bounded_by_the_unwind_table(whole, stripped):
    entries = re.findall(r"FDE .*pc=(\w+)\.\.(\w+)", tool("readelf", "--debug-dump=frames", stripped))
    starts = {address: int(start, 16) for start, end in entries for address in range(int(start, 16), int(end, 16))}
    addresses = range(min(starts) - 8, max(starts) + 8)
    hidden = next(code for symbol, code in elf_functions(whole).items() if "hidden" in symbol)

    for address, named in zip(addresses, name(stripped, addresses)):
        assert named.function_offset == (address + 1 - starts[address] if address in starts else 0)
        assert address not in hidden or not named.frames


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_debug_link(whole, stripped, folder):
    debug = stripped.parent / folder / "shapes.dbg"
    debug.parent.mkdir(exist_ok=True)
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", whole, debug)
    tool("objcopy", f"--add-gnu-debuglink={debug}", stripped)

    assert name(stripped, own_code(whole)) == name(whole, own_code(whole))


@pytest.mark.parametrize("layout", [".build-id/{head}/{tail}.debug", "{head}{tail}/debuginfo", "libshapes.so.debug"])
def test_debug_files_on_the_symbol_path(tmp_path, whole, stripped, layout):
    identity = build_id(whole)
    debug = tmp_path / "store" / layout.format(head=identity[:2], tail=identity[2:])
    debug.parent.mkdir(parents=True)
    tool("objcopy", "--only-keep-debug", whole, debug)
    expected = name(whole, own_code(whole))

    assert name(stripped, own_code(whole), tmp_path / "store") == expected
    without_binary = name(tmp_path / "gone/libshapes.so", own_code(whole), debug, identity)
    assert [each.frames for each in without_binary] == [each.frames for each in expected]


def test_dwz(tmp_path, whole):
    binary, shared = tmp_path / whole.name, tmp_path / "shared.debug"
    for copy in (binary, tmp_path / "twin.so"):
        shutil.copy(whole, copy)
    tool("dwz", "-m", shared.name, "-r", binary.name, "twin.so", folder=tmp_path)
    addresses = own_code(whole)
    expected = name(whole, addresses)
    assert name(binary, addresses) == expected

    (tmp_path / build_id(shared)).mkdir()
    shared.rename(tmp_path / build_id(shared) / "debuginfo")
    assert name(binary, addresses, tmp_path) == expected
    assert [each.frames[0].function for each in name(binary, addresses)] == [e.frames[-1].function for e in expected]


def test_a_rebuilt_binary_is_never_used(tmp_path, whole):
    rebuilt = build(tmp_path, "-O1", "-g")
    named, status = name_addresses("elf", rebuilt, build_id(whole), own_code(whole), tmp_path)

    assert not any(each.frames or each.function_offset for each in named)
    assert "another build" in status


def test_without_a_build_id_no_file_is_trusted(tmp_path):
    binary = build(tmp_path, "-g", "-Wl,--build-id=none")
    named, status = name_addresses("elf", binary, "", own_code(binary))

    assert not functions(named) and "no build id" in status


def test_a_pipe_in_place_of_a_binary_does_not_block(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in name_addresses("elf", tmp_path / "pipe", "abcdef", [1])[1]


@pytest.mark.skipif(not shutil.which("rustc"), reason="no Rust compiler")
@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust(tmp_path, flags):
    (tmp_path / "shop.rs").write_text(
        "mod cart { #[inline(always)] fn inner(n: usize) -> Vec<u8> { vec![1; n] }\n"
        "#[inline(never)] pub fn fill(n: usize) -> Vec<u8> { inner(n + 1) } }\n"
        "fn main() { println!(\"{:?}\", cart::fill(std::env::args().count())); }\n"
    )
    tool("rustc", "-g", "-O", "-Clink-arg=-Wl,--build-id", *flags, "shop.rs", folder=tmp_path)
    code = next(code for symbol, code in elf_functions(tmp_path / "shop").items() if "4cart4fill" in symbol)

    assert {"shop::cart::fill", "shop::cart::inner"} <= functions(name(tmp_path / "shop", code))
