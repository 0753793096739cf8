"""Files that an earlier version wrote still give the same numbers, which follow from fixtures/program.c."""

import pytest

from support.cli import run
from support.paths import ROOT

TRACE = ROOT / "tests" / "fixtures" / "version-1.tidemark"
VIEW = TRACE.with_suffix(".wpaProfile")
MB = 1 << 20


@pytest.mark.parametrize("arguments, rows", [
    (
        "-t heap -g handle,allocated-type,function,source,freed-by",
        [
            "malloc,,inlined,./program.c:15,,10,10000,10000",
            "malloc,,run_child,./program.c:53,exit,1,0,777",
            "malloc,,grow,./program.c:27,free,1,0,300",
            "malloc,,grow,./program.c:26,realloc,1,0,100",
            "Sprites,Sprite,use_custom_heap,./program.c:45,destroy,2,0,32",
            "Sprites,Sprite,use_custom_heap,./program.c:45,free,1,0,16",
        ],
    ),
    ("-t heap -g process", ["program (97),12,10000,10400", "program (100),1,0,777"]),
    ("-t heap -g type --from leaked", ["AOFO,10,0,10000", "AIFI,3,0,1177"]),
    ("-t heap -g function --filter stack=leak --to leaked", ["inlined,10,10000,10000"]),
    (
        "-t commit -g commit-kind,type --filter function=commit",
        [f"direct,AIFI,1,0,{2 * MB}", f"direct,AIFO,1,{MB},{MB}"],
    ),
    # What the kernel did is as the version that recorded it reported.
    ("-t pool -g paged", ["Non-paged,310,224,170016", "Paged,30,1168,8624"]),
    (
        "-t resident -g page-category --at done --filter process-name=program",
        ["Image,326,1335296", "Anonymous,267,1093632", "Heap,3,12288", "Stack,3,12288"],
    ),
])
def test_the_trace(arguments, rows):
    assert sorted(run("report", TRACE, "--format", "csv", *arguments.split()).stdout.splitlines()[1:]) == sorted(rows)


def test_all_of_the_trace_is_understood():
    result = run("info", TRACE)
    assert "Duration: 1.220458 s" in result.stdout and "0.681830 s  leaked" in result.stdout
    assert len(result.stderr.splitlines()) == 1 and "unknown-pool-frees (334)" in result.stderr


def test_the_saved_view(tmp_path):
    run("export", TRACE, "--profile", VIEW, "--output-folder", tmp_path)
    assert {table.stem: table.read_text().splitlines() for table in tmp_path.iterdir()} == {
        "Heap_Allocations_Callers": ["Stack,Size", "program!inlined,10000"],
        "Heap_Allocations_Small_blocks": [
            "Function,Freed By,Count,Size,Peak",
            "grow,,2,400,300",
            "run_child,,1,777,777",
            "inlined,,10,10000,10000",
        ],
        "VirtualAlloc_Commit_LifeTimes_Direct": [
            "Impacting Type,Count,Impacting Size,Size",
            f"Transient,1,0,{2 * MB}",
            f"Impacting,1,{MB},{MB}",
        ],
    }
