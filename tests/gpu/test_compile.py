import json
import re
import shutil

import pytest

from opcheck.cli import main
from opcheck.core.errors import BadInput
from opcheck.gpu import build
from opcheck.gpu.catalogue import KERNELS, SOURCES, by_source
from opcheck.gpu.hipcc import Hipcc
from opcheck.gpu.hiprtc import find_library

ARCHITECTURES = ("sm_80", "sm_90", "gfx90a", "gfx942", "gfx1030")


def compiler_for(architecture):
    if architecture == "gfx942" and not find_library():
        pytest.skip("gfx942 needs HIPRTC: set ROCM_PATH")
    try:
        return build.compiler_for(architecture)
    except BadInput as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_variant_compiles_and_none_spills(architecture, capsys, builds, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(builds))
    compiler_for(architecture)
    status = main(["compile", "--arch", architecture, "--json"])
    kernels = json.loads(capsys.readouterr().out)["kernels"]
    assert [each for each in kernels if each["spilled_bytes"] or not each["registers"]] == []
    assert (status, {each["name"] for each in kernels}) == (0, set(KERNELS))


@pytest.mark.parametrize("source", by_source())
def test_each_sources_last_variant_compiles_for_hopper(source):
    """The test above takes minutes. This one notices a source or a header that NVRTC refuses."""
    kernel = by_source()[source][-1]
    assert compiler_for("sm_90").compile(SOURCES / source, [kernel]).entries[kernel].registers


@pytest.mark.parametrize("architecture", ["sm_90", "gfx90a"])
def test_a_row_too_long_for_the_registers_is_reported_as_a_spill(architecture):
    greedy = "softmax<float, 4, 40>"
    assert compiler_for(architecture).compile(SOURCES / "softmax.cu", [greedy]).entries[greedy].spilled


def test_without_hiprtc_hipcc_compiles(monkeypatch):
    monkeypatch.setattr(build, "find_library", lambda: None)
    compiler, kernel = compiler_for("gfx90a"), "softmax_banded<bf16, 8, 4>"
    assert isinstance(compiler, Hipcc)
    assert compiler.compile(SOURCES / "softmax.cu", [kernel]).entries[kernel].registers


@pytest.mark.parametrize(
    ("source", "expression", "scalars"),
    [
        ("norm_forward.cu", "norm_forward<bf16, 8, 4, false>", 0),
        ("norm_forward.cu", "norm_forward<float, 4, 8, false>", 0),
        ("norm_backward.cu", "norm_backward<bf16, 8, 2, false>", 2),
        ("norm_backward.cu", "norm_backward_narrow<bf16, 8, 2, false>", 2),
        ("norm_banded.cu", "norm_forward_banded<bf16, 8, 8, false>", 0),
        ("norm_banded.cu", "norm_backward_banded<bf16, 8, 4, false>", 2),
        ("softmax.cu", "softmax<f16, 8, 4>", 0),
        ("softmax_backward.cu", "softmax_backward<bf16, 8, 2>", 0),
        ("activations.cu", "activate_backward<bf16, 8>", 0),
        ("rope.cu", "rope<bf16, 8>", 1),
        ("cross_entropy.cu", "logit_sums<bf16, 8>", 1),
    ],
)
def test_tuned_paths_load_all_but_a_rows_statistics_in_128_bits(source, expression, scalars):
    ptx = compiler_for("sm_90").compile(SOURCES / source, [expression], output="PTX").image.decode()
    loads = re.findall(r"ld\.global\S*", ptx)
    narrow = [load for load in loads if not re.search(r"v4\.\w32|v2\.\w64", load)]
    assert len(loads) > len(narrow) == scalars


def test_subnormals_are_not_flushed():
    binary = compiler_for("sm_90").compile(SOURCES / "elementwise.cu", ["arithmetic<float, 4>"], output="PTX")
    assert b"mul.f32" in binary.image
    assert b".ftz" not in binary.image


def test_a_binary_is_built_once_and_again_when_a_header_changes(tmp_path, monkeypatch):
    compiler, sources = compiler_for("sm_90"), shutil.copytree(SOURCES, tmp_path / "kernels")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(build, "SOURCES", sources)
    image, symbols = build.cached(compiler, "scales.cu")
    assert list(symbols) == by_source()["scales.cu"]
    assert all(symbol.encode() in image.read_bytes() for symbol in symbols.values())

    written = image.stat().st_ino
    assert build.cached(compiler, "scales.cu")[0].stat().st_ino == written
    with (sources / "walk.cuh").open("a") as header:
        header.write("\n")
    assert build.cached(compiler, "scales.cu")[0] != image


def test_the_command_fails_on_a_spill_and_names_the_kernel(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    compiler_for("sm_90")
    monkeypatch.setattr(build, "by_source", lambda: {"softmax.cu": ["softmax<float, 4, 40>"]})
    assert main(["compile", "--arch", "sm_90"]) == 1
    assert "softmax<float, 4, 40> spills" in capsys.readouterr().out


@pytest.mark.parametrize("architecture", ["h100", "sm_19", "gfx999"])
def test_an_unknown_architecture_is_bad_input(capsys, architecture):
    assert main(["compile", "--arch", architecture]) == 2
    assert capsys.readouterr().err.count("\n") == 1
