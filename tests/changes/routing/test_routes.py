import pytest

from changes.commits import Person
from changes.git import Git
from changes.routing.edits import Edit
from changes.routing.labels import Kind
from changes.routing.people import Identity
from changes.routing.routes import Context, MovedCell, Routing, labels_of, route

KNOWN = ("add", "layer_norm", "rms_norm", "group_norm", "fused_layer_norm", "fused_rms_norm")
NORMS = """\
void LaunchGroupNorm(float* x) {
  launch(x, 32);
}

void LaunchRMSNorm(float* x) {
  int lanes = 32;
%s  add(x, lanes);
}
"""
PORT = "#ifdef __HIPCC__\n  lanes = 64;\n#endif\n"


def by(name, email=None):
    return {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email or f"{name.lower()}@example.com"}


def routed(repo, **context):
    head = repo.head
    return route(Git.open(repo.path), repo.git("rev-parse", "HEAD^"), head, Context(**context))


def values(kind, *edits, **context):
    return Routing(labels_of(edits, Context(**context))).values(kind)


def test_a_hip_port_is_rocm_work_on_the_functions_that_it_edits(repo):
    repo.commit("Start", {"ext/fused/norms.h": NORMS % ""})
    repo.commit("Port", {"ext/fused/norms.h": NORMS % PORT})
    routing = routed(repo, known_ops=KNOWN)
    assert routing.as_json()["labels"] == ["size/XS", "area/fused", "rocm", "op/fused_rms_norm"]
    assert routing.runs == ["rocm"]


@pytest.mark.parametrize(
    "edited",
    [
        PORT.replace("  lanes", "    lanes").replace("#ifdef", "  #ifdef"),
        PORT + "// hipMalloc would do too\n",
        PORT + "#if defined(WITH_CUDA) || defined(WITH_HIP)\n#endif\n",
        PORT + "int ship, chip_id, relationship;\n",
    ],
)
def test_an_edit_beside_hip_code_is_no_rocm_work(repo, edited):
    repo.commit("Start", {"norms.h": NORMS % PORT})
    repo.commit("Edit", {"norms.h": NORMS % edited})
    assert routed(repo).runs == []


@pytest.mark.parametrize(
    ("removed", "added", "backends"),
    [
        (["#ifdef WITH_CUDA"], ["#if defined(WITH_CUDA) || defined(WITH_HIP)"], ["rocm"]),
        (["if(WITH_GPU)"], ["if(WITH_GPU OR WITH_ROCM)"], ["rocm"]),
        ([], ["if(WITH_GPU OR WITH_ROCM)"], []),
        ([], ["#if defined(WITH_MPI) || \\", "defined(WITH_HIP)"], []),
        (["hipFree(x);"], [], []),
    ],
)
def test_opening_a_guard_to_hip_is_rocm_work_and_writing_one_for_both_is_not(removed, added, backends):
    assert values(Kind.BACKEND, Edit("a.cc", 1, added, removed)) == backends


def test_hip_code_that_only_moves_to_another_file_is_no_rocm_work(repo):
    repo.commit("Start", {"a.h": NORMS % PORT, "b.h": ""})
    repo.commit("Move", {"a.h": NORMS % "", "b.h": PORT})
    assert routed(repo).runs == []
    assert routed(repo, title="[DCU] Move").runs == ["rocm"]


@pytest.mark.parametrize(
    ("path", "backends"),
    [
        ("kernels/gpu/abs_kernel.cu", ["cuda"]),
        ("backends/gpu/rocm/helper.h", ["rocm"]),
        ("runtime/ops_amd.py", ["rocm"]),
        ("test/xpu/test_abs_op_xpu.py", ["xpu"]),
        ("docs/rocm.md", []),
        ("kernels/output.cc", []),
    ],
)
def test_a_path_names_its_backend(path, backends):
    assert values(Kind.BACKEND, Edit(path, 1)) == backends


def test_cells_give_dtypes_and_backends():
    both, rocm = MovedCell("bfloat16", ["cuda", "rocm"]), MovedCell("float16", ["rocm"])
    assert values(Kind.BACKEND, cells=[both]) == ["cuda"]
    assert values(Kind.BACKEND, cells=[rocm]) == ["rocm"]
    assert values(Kind.DTYPE, cells=[both], title="支持FP16, as int64_t") == ["bfloat16", "float16", "int64"]
    assert values(Kind.DTYPE, cells=[MovedCell(f"int{bits}", ["cpu"]) for bits in (4, 8, 16, 32, 64)]) == []


def test_of_many_ops_only_those_in_the_title_are_labels():
    assert values(Kind.OP, touched_ops=KNOWN, title="Speed up FusedLayerNorm") == ["fused_layer_norm"]


@pytest.mark.parametrize(("lines", "size"), [(9, "XS"), (10, "S"), (999, "L"), (1000, "XL"), (5000, "XXL")])
def test_size_counts_changed_lines(lines, size):
    assert values(Kind.SIZE, Edit("a", lines - 1), Edit("b", 1)) == [size]


def test_areas_come_from_folders_or_from_the_settings():
    edits = (
        Edit("lib/nn/a.py", 50),
        Edit("python/pkg/io/b.py", 90),
        Edit("test/test_b.py", 900),
        Edit("x/y", 0),
    )
    assert values(Kind.AREA, *edits) == ["io", "lib"]
    assert values(Kind.AREA, *edits, areas={"all": ["*.py"], "layers": ["nn/", "![bad"]}) == ["all"]
    assert values(Kind.AREA, *edits[:2], areas={"all": ["*.py"], "layers": ["nn/"]}) == ["all", "layers"]
    assert values(Kind.AREA, edits[2]) == ["tests"]


def test_owners_come_first_and_as_they_stood_at_the_base(repo):
    repo.commit("Start", {"CODEOWNERS": "/nn/ @Owner @org/team\n", "nn/a": "0", "io/b": "0"})
    repo.commit("Work", {"nn/a": "1"}, **by("An owner", "1+owner@users.noreply.github.com"))
    repo.commit("Work", {"nn/a": "2"}, **by("Regular"))
    repo.commit("Elsewhere", {"io/b": "1"}, **by("Outsider"))
    repo.commit("Propose", {"nn/a": "3", "CODEOWNERS": "* @friend\n"})
    routing = routed(repo, parts=[["io/b"], ["nn/a"]])

    assert [(each.login or each.name, each.owns, each.changes) for each in routing.reviewers] == [
        ("owner", 1, 1),
        ("org/team", 1, 0),
        ("Regular", 0, 1),
    ]
    assert [[each.name for each in part] for part in routing.part_reviewers] == [
        ["Outsider"],
        ["An owner", "org/team", "Regular"],
    ]


def test_no_author_under_any_name_and_no_bot_is_suggested(repo):
    repo.commit("Start", {"CODEOWNERS": "* @Writer @opener @lint-bot\n", "a": ""})
    earlier = (
        by("A writer", "7+writer@users.noreply.github.com"),
        by("Renamed", "work@example.com"),
        by("Helper"),
        by("dependabot[bot]"),
        by("Abbot"),
    )
    for index, author in enumerate(earlier):
        repo.commit("Work", {"a": str(index)}, **author)
    message = "Propose\n\nCo-authored-by: Someone <HELPER@example.com>"
    repo.commit(message, {"a": "new"}, **by("A writer", "work@example.com"))
    assert [each.name for each in routed(repo, author="Opener").reviewers] == ["Abbot"]


def test_those_who_wrote_what_a_sync_brings_may_review_it(repo):
    repo.commit("Start", {"a": ""}, **by("Syncer"))
    base = repo.commit("Work", {"a": "0"}, **by("Upstream"))
    for number in (1, 2):
        repo.commit(f"More work (#{number})", {"a": str(number)}, **by("Upstream"))
    head = repo.commit("Adapt it", {"a": "ours"}, **by("Syncer"))
    assert [each.name for each in route(Git.open(repo.path), base, head, Context()).reviewers] == ["Upstream"]


@pytest.mark.parametrize(
    "name", ["renovate[bot]", "PyTorch MergeBot", "paddle-bot", "github-actions", "CI Robot"]
)
def test_bots_are_known_by_their_names(name):
    assert Identity.of(Person(name, "someone@example.com")).is_bot


def test_a_new_file_goes_to_those_who_work_in_its_folder(repo):
    repo.commit("Start")
    for index, name in enumerate(("Regular", "Regular", "Visitor")):
        repo.commit("Work", {f"nn/{index}": "text"}, **by(name))
    repo.commit("Propose", {"nn/new": "text"})
    assert [each.name for each in routed(repo).reviewers] == ["Regular"]


def test_a_missing_blob_hides_no_other_file(repo):
    repo.commit("Start", {"norms.h": NORMS % ""})
    repo.commit("Port", {"norms.h": NORMS % PORT, "large.h": "data"})
    repo.lose("HEAD:large.h")
    assert routed(repo).runs == ["rocm"]
