import pytest
from hypothesis import given
from hypothesis import strategies as st

from opcheck.registry.cmake_conditions import holds
from tests.opcheck.registry.trees import KERNELS, inventory, register

OPERATORS = "paddle/fluid/operators"
GLOBS = """
file(GLOB cu RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "gpu/*.cu")
file(GLOB cc "*.cc")
if(WITH_ROCM)  # not ported
  list(REMOVE_ITEM cu "gpu/svd.cu")
endif()
list(FILTER cc EXCLUDE REGEX ".*_old\\\\.cc$")
if(WITH_GPU OR WITH_ROCM)
  collect_srcs(all SRCS ${cu})
endif()
collect_srcs(all SRCS ${cc})
"""
SOURCES = {
    f"{KERNELS}/gpu/svd.cu": register("svd", "GPU"),
    f"{KERNELS}/gpu/abs.cu": register("abs", "GPU"),
    f"{KERNELS}/full.cc": register("full"),
    f"{KERNELS}/full_old.cc": register("old"),
}


def built(files):
    registry = inventory(files).registry
    return {cell.kernel: " ".join(sorted(site.profiles)) for cell, site in registry.cells.items()}, registry


def test_cmake_leaves_files_out_of_a_build():
    kernels, registry = built(SOURCES | {f"{KERNELS}/CMakeLists.txt": GLOBS})
    assert kernels == {"svd": "cuda", "abs": "cuda rocm", "full": "cpu cuda rocm xpu"}
    assert registry.unresolved == ((f"{KERNELS}/full_old.cc", 1, "no profile builds this file"),)


def test_operators_are_built_by_their_targets():
    kernels, _ = built(
        {
            f"{OPERATORS}/CMakeLists.txt": "register_operators(EXCLUDES fast_op DEPS x)\n"
            "add_subdirectory(more)\n"
            "if(CUDA_VERSION GREATER_EQUAL 11.6)\n op_library(fast_op)\nendif()",
            f"{OPERATORS}/more/CMakeLists.txt": "function(mine NAME)\n"
            ' cmake_parse_arguments(a "" "" "SRCS" ${ARGN})\n'
            " foreach(each ${a_SRCS})\n op_library(${NAME} SRCS ${each})\n endforeach()\nendfunction()\n"
            "if(WITH_ROCM)\n return()\nendif()\nmine(box_op SRCS box.cu)",
            f"{OPERATORS}/cut_op_xpu.cc": register("cut", "XPU"),
            f"{OPERATORS}/fast_op.cu": register("fast", "GPU"),
            f"{OPERATORS}/more/box.cu": register("box", "GPU"),
        }
    )
    assert kernels == {"cut": "xpu", "fast": "cuda", "box": "cuda"}


@pytest.mark.parametrize(
    "script",
    [
        "if(WITH_GPU",
        "function(f)\n f()\nendfunction()\nf()",
        "set(a x)\n" + 'set(a "${a}${a}")\n' * 60,
        'if(aaa MATCHES "(a+)+$")\nendif()',
    ],
    ids=["broken", "endless", "doubling", "backtracking"],
)
def test_a_script_that_cannot_be_evaluated_is_listed_and_the_folders_decide(script):
    kernels, registry = built(SOURCES | {f"{KERNELS}/CMakeLists.txt": script})
    assert kernels["svd"] == "cuda rocm"
    assert [each.path for each in registry.unresolved] == [f"{KERNELS}/CMakeLists.txt"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("( NOT GPU ) AND ( NOT ROCM )", False),
        ("NOT ( GPU AND ROCM )", True),
        ("GPU OR ROCM AND ROCM", False),
        ("VERSION VERSION_LESS 11.10", True),
        ("VERSION LESS 11.10", False),
        ("DEFINED ROCM", False),
        ("NOT VERSION_LESS 7401", True),
        ("VERSION MATCHES ^11", True),
    ],
)
def test_conditions_read_as_in_cmake(condition, expected):
    assert holds(condition.split(), {"GPU": "ON", "VERSION": "11.8"}, ()) is expected


NAMES = "if else endif foreach endforeach function endfunction set list file string op_library"
WORDS = 'a ${a} "" ( ) [[ ${ GLOB RELATIVE FILTER REGEX REPLACE NOT AND MATCHES * SRCS'
COMMANDS = st.builds(
    "{}({})\n".format,
    st.sampled_from(NAMES.split()),
    st.lists(st.sampled_from(WORDS.split()), max_size=5).map(" ".join),
)


@given(st.lists(COMMANDS, max_size=4))
def test_no_script_loses_a_file_in_silence(commands):
    kernels, registry = built(SOURCES | {f"{KERNELS}/CMakeLists.txt": "".join(commands)})
    assert len(kernels) + sum(each.path in SOURCES for each in registry.unresolved) == len(SOURCES)
