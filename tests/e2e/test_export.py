"""`tidemark-cli export`, and the profiles and stack tags that it reads."""

import csv
from xml.sax.saxutils import quoteattr

import pytest

from support.cli import needs_corpus, report, run
from support.etl_writer import KERNEL, PAGED, STANDBY, EtlWriter
from support.known_heap import Block, write_heap
from support.paths import CORPUS, ROOT

HEAP = "1a64d983-f796-45f8-aa64-ac50b95d0e45"
FILE = "Heap_Allocations_Mine.csv"
MB = 1 << 20


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    etl = EtlWriter()
    for pid, name in ((100, "app.exe"), (200, "=calc.exe")):
        etl.process(pid, name)
        etl.thread(pid, pid + 1)
        etl.image(pid, 0x400000, 0x10000, "C:\\" + name)
    etl.heap_alloc(1, 100, 0x1000, 100, stack=[0x401000, 0x402000])
    etl.heap_alloc(2, 100, 0x2000, 20, stack=[0x403000, 0x402000])
    etl.heap_alloc(2, 200, 0x2000, 3, stack=[0x401000])
    etl.heap_free(3, 100, 0x1000)
    etl.virtual_alloc(1, 100, 0x10000000, MB, stack=[0x401000])
    etl.pool_alloc(1, KERNEL + 0x1000, 64, "Abcd", PAGED)
    etl.file(0xFFFFA00000001000, "C:\\Windows\\a.dll")
    etl.hard_fault(2, 101, 0xFFFFA00000001000, 8192, 0.001)
    etl.private_page(5, 1, 100, 0x10000000)
    etl.private_page(5, 2, 100, 0x10001000, STANDBY)
    etl.file_page(5, 3, 0xFFFFA00000001000)
    etl.mark(1.5, "begin")
    etl.mark(4, "end")
    return etl.write(tmp_path_factory.mktemp("export") / "app.etl")


def graph(keys, columns, guid=HEAP, **attributes):
    attributes = {"Name": "Mine", "KeyColumnCount": str(len(keys)), **attributes}
    listed = "".join(name if "<" in name else f'<Column Name="{name}" IsVisible="true"/>' for name in keys + columns)
    quoted = " ".join(f"{name}={quoteattr(value)}" for name, value in attributes.items())
    return f'<Graph Guid="{guid}"><Preset {quoted}><Columns>{listed}</Columns></Preset></Graph>'


def profile(folder, *graphs, files="", encoding="utf-8"):
    path = folder / "my.wpaProfile"
    path.write_text(f"""<?xml version="1.0" encoding="utf-8"?>
<WpaProfileContainer xmlns="http://tempuri.org/SerializableElement.xsd"><Content>
<Sessions><Session><FileReferences>{files}</FileReferences></Session></Sessions>
<Views><View Title="Memory"><Graphs>{"".join(graphs)}</Graphs></View></Views>
</Content></WpaProfileContainer>""", encoding=encoding)
    return path


def export(trace, path, *arguments, **options):
    return run("export", trace, "--profile", path, "--output-folder", path.parent / "out", *arguments, **options)


def lines(folder, name=FILE):
    return (folder / "out" / name).read_text().splitlines()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_table_is_written_as_it_first_opens(trace, tmp_path, encoding):
    result = export(trace, profile(tmp_path, graph(["Process", "Stack"], ["Count", "Size"]), encoding=encoding))
    assert result.stdout == f"{tmp_path}/out/{FILE}\n"
    assert lines(tmp_path) == ["Process,Stack,Count,Size", "app.exe (100),,2,120", "'=calc.exe (200),,1,3"]


def test_expansion_filter_and_order(trace, tmp_path):
    ascending = '<Column Name="Size" AggregationMode="Sum" SortOrder="Ascending" SortPriority="0"/>'
    export(trace, profile(tmp_path, graph(
        ["Process Name", "Type"], [ascending], InitialExpansionQuery='[Series Name]:="Process Name"',
        InitialFilterQuery="[Process]:~=calc", InitialFilterShouldKeep="false")))
    assert lines(tmp_path)[1:] == ["app.exe,,120", "app.exe,AIFO,20", "app.exe,AIFI,100"]


def test_bars_count_each_other_and_hidden_columns(trace, tmp_path):
    columns = ['<Column Name="Thread" IsVisible="false"/>', "Process Name", "Type", "Size"]
    export(trace, profile(tmp_path, graph(
        [], columns, LeftFrozenColumnCount="0", KeyColumnCount="3", RightFrozenColumnCount="5", GraphColumnCount="6")))
    assert lines(tmp_path) == ["Process Name,Type,Size", "app.exe,,120", "'=calc.exe,,3"]


def test_without_keys_every_row_is_written(trace, tmp_path):
    export(trace, profile(tmp_path, graph([], ["AllocTime", "Stack", "Size"])))
    assert lines(tmp_path)[:2] == ["AllocTime,Stack,Size", "1.000000000,app.exe!0x2000/app.exe!0x1000,100"]
    assert len(lines(tmp_path)) == 4


@pytest.mark.parametrize("span", ["-range 1500000000 4s", "-Marks begin end", "--from begin --to 4"])
def test_wpaexporter_flags(trace, tmp_path, span):
    path = profile(tmp_path, graph(["Process Name"], ["Impacting Size"]))
    run("export", "-i", trace, "-profile", path, "-OutputFolder", tmp_path / "out", "-prefix", "run 1-",
        "-delimiter", ";", "-symbols", "-tti", *span.split())
    assert lines(tmp_path, "run 1-" + FILE) == ["Process Name;Impacting Size", "app.exe;-80", "'=calc.exe;3"]


@pytest.mark.parametrize("arguments, cause", [
    ("-range 1", "lacks a value"), ("-range 2s 1s", "after"), ("-delimiter ab", "delimiter"),
    ("-marks begin never", "no mark “never”"), ("-marks end begin", "after"), ("-region x", "regions"),
])
def test_wrong_calls(trace, tmp_path, arguments, cause):
    assert cause in export(trace, profile(tmp_path, graph([], ["Size"])), *arguments.split(), status=2).stderr
    assert not (tmp_path / "out").exists()


def test_what_is_lacking_is_named(trace, tmp_path):
    result = export(trace, profile(
        tmp_path, graph(["Process", "Annotation"], ['<Column Name="Size" AggregationMode="Average"/>', "Count"]),
        graph(["Process"], ["Weight"], guid="b855361e-7be0-4bc8-a754-3e8507715ca5", Name="CPU"),
        graph(["Process"], ["Size"], Name="Filtered", InitialFilterQuery="[Is Realloc]:=True"),
        files='<FileReference FileName="gone.stacktags"/>'))
    for name in ("“Annotation”", "“Size” (Average)", "“CPU”", "“Filtered”", "“Is Realloc”", "“gone.stacktags”"):
        assert name in result.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == [FILE]
    assert lines(tmp_path)[0] == "Process,Count"


def test_file_names_stay_in_the_folder_and_apart(trace, tmp_path):
    names = ["../../x (y)", "Mine", "Mine", "é" * 300]
    export(trace, profile(tmp_path, *(graph([], ["Size"], Name=name) for name in names)))
    written = sorted(path.name.removeprefix("Heap_Allocations_") for path in (tmp_path / "out").iterdir())
    assert written[:3] == [".._.._x_(y).csv", "Mine.csv", "Mine_2.csv"] and len(written) == 4


@pytest.mark.parametrize("text, cause", [
    ("", ":1: not well-formed"),
    ("<WpaProfile>\n<a></WpaProfile>", ":2: not well-formed"),
    ("<Tag/>", "not a WPA profile"),
    ("<WpaProfile/>", "has no view"),
    ('<!DOCTYPE a [<!ENTITY e "text">]><WpaProfile a="&e;"/>', "DOCTYPE"),
    ("<a>" * 1000, "depth"),
    (" " * 17 * MB, "at most 16 MB"),
    (f"<WpaProfile>{graph([], [], KeyColumnCount='x')}</WpaProfile>", "KeyColumnCount is “x”"),
], ids=range(8))
def test_bad_profiles(trace, tmp_path, text, cause):
    path = tmp_path / "bad.wpaProfile"
    path.write_text(text)
    stderr = export(trace, path, status=1).stderr
    assert cause in stderr and path.name in stderr


def test_every_built_in_preset_runs(trace, tmp_path):
    n_presets = 0
    for source in (ROOT / "resources" / "presets").glob("*.wpaProfile"):
        text = source.read_text()
        n_presets += text.count("<Preset ")
        (tmp_path / source.name).write_text(text.replace("ModifiedGraphs", "View"))
        assert "skipped" not in export(trace, tmp_path / source.name).stderr
    written = list((tmp_path / "out").iterdir())
    assert len(written) == n_presets > 30
    assert [path.name for path in written if len(lines(tmp_path, path.name)) < 2] == []
    assert lines(tmp_path, "Resident_Set_Process_Private_Working_Set.csv")[1:] == ["app.exe (100),,,1,4096"]
    assert lines(tmp_path, "Resident_Set_File_Backed_Page.csv")[1:] == ["C:,,,1,4096"]
    leaks = csv.DictReader(lines(tmp_path, "Heap_Allocations_Leaks.csv"))
    assert [row["Size"] for row in leaks] == ["20", "3"]


def test_private_working_set_of_a_linux_process(tmp_path):
    recording = tmp_path / "true.tidemark"
    run("record", "--resident", "-o", recording, "--", "true")
    path = tmp_path / "resident.wpaProfile"
    path.write_text((ROOT / "resources" / "presets" / path.name).read_text().replace("ModifiedGraphs", "View"))
    export(recording, path)
    sizes = {row["page-category"]: int(row["size"]) for row in report(recording, "resident", "page-category")}
    (row,) = csv.DictReader(lines(tmp_path, "Resident_Set_Process_Private_Working_Set.csv"))
    assert int(row["Size"]) == sum(sizes.get(name, 0) for name in ("Heap", "Stack", "Anonymous")) < sum(sizes.values())


@needs_corpus
def test_microsofts_profiles(trace, tmp_path):
    for name in ("WPAP/Heap", "WPAP/VirtualAlloc", "WPAP/ResidentSet", "PreWin10/WPAP/Heap", "PreWin10/WPAP/Memory"):
        path = CORPUS / "mso-scripts" / f"{name}.wpaProfile"
        run("export", trace, "--profile", path, "--output-folder", tmp_path / "out")
    for name, size in (("Heap_Allocations_Outstanding_Allocations_by_Size", 123),
                       ("VirtualAlloc_Commit_LifeTimes_Committed_Allocations_by_Size", MB),
                       ("VirtualAlloc_Commit_LifeTimes_Outstanding_Commit_by_Process", MB),
                       ("Resident_Set_Resident_Set_by_Category", 3 * 4096)):
        assert sum(int(row["Size"]) for row in csv.DictReader(lines(tmp_path, name + ".csv"))) == size


TAGS = """<Tag Name="">
  <Tag Name="IO">
    <Entrypoint Module="LIBIO*"/>
    <Tag Name="Zip"><Entrypoint Module="*" Method="zip::*"/></Tag>
  </Tag>
  <Tag Name="Cache" Priority="5"><Entrypoint Module="app" Method="cache"/></Tag>
  <Tag Name="Last resort" Priority="-1"><Entrypoint Method="alloc"/></Tag>
  <HintTag Name="Hook" Priority="9" HintOperator="Callee" OnlyShowModule="false"><Entrypoint Method="hook"/></HintTag>
  <HintTag Name="Lock" Priority="9" HintOperator="Caller"><Entrypoint Method="lock"/></HintTag>
</Tag>"""
TAGGED = {
    "app!main": "Other",
    "app!main;libio.so!read;app!alloc": "IO",
    "app!main;libio.so!read;app!zip::open": "IO\\Zip",
    "app!zip::open;libio.so!read": "IO",
    "app!cache(int (*)(char)) const;libio.so!read": "Cache",
    "app!cache2;app!alloc": "Last resort",
    "app!hook;x.so!plugin;app!cache": "Hook(x.so!plugin)",
    "app!hook": "Hook",
    "y.so!user;app!lock;app!alloc": "Lock(y.so)",
}


def test_stack_tags(tmp_path):
    heap = write_heap(tmp_path / "app.heaptrack", [Block(tuple(stack.split(";")), 1, 1) for stack in TAGGED])
    (tmp_path / "my.stacktags").write_text(TAGS)
    rows = report(heap, "heap", "stack,stack-tag", "--stack-tags", tmp_path / "my.stacktags")
    assert {row["stack"]: row["stack-tag"] for row in rows} == TAGGED
    assert [row["stack-tag"] for row in report(heap, "heap", "stack-tag")] == ["Other"]

    tag_column = '<Column Name="Stack"><StackOptionsParameter Mode="StackTag"/></Column>'
    reference = r'<FileReference FileName="C:\Users\me\My.StackTags"/>'
    export(heap, profile(tmp_path, graph([tag_column], ["Count"]), files=reference))
    assert lines(tmp_path)[:2] == ["Stack Tag,Count", "IO,2"]


def test_bad_stack_tags(trace, tmp_path):
    path = tmp_path / "bad.stacktags"
    path.write_text(TAGS.replace('"5"', '"high"'))
    stderr = run("report", trace, "--table", "heap", "--stack-tags", path, status=1).stderr
    assert "bad.stacktags:6: Priority is “high”" in stderr
