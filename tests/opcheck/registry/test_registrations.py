import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opcheck.registry.blobs import Blobs
from opcheck.registry.cells import Cell
from opcheck.registry.frameworks import take_inventory
from opcheck.registry.paddle.macros import calls_in
from opcheck.registry.paddle.profiles import PROFILES
from opcheck.registry.paddle.sources import read_source
from tests.opcheck.registry.trees import FRAMEWORK, KERNELS, Store, inventory, register

PATH = f"{KERNELS}/some_kernel.cc"


def scan(source, others=None):
    return inventory({PATH: source, **(others or {})}).registry


def reasons(registry):
    return " | ".join(each.reason for each in registry.unresolved)


def test_a_cell_knows_its_file_and_line():
    registry = scan(
        f"/* a\n licence */\n// {register('gone')}\n{register('abs', 'CPU', 'int', 'complex<double>')}"
    )
    assert registry.table("cpu") == {"abs": {"cpu": ["complex128", "int32"]}}
    assert registry.cells[Cell("abs", "cpu", "int32")][:2] == (PATH, 5)
    assert not registry.unresolved


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("note", "注释").encode("gbk"),
    ],
)
def test_wrappers_paste_names_however_the_file_was_saved(saved):
    source = (
        "#define BOTH(name, ...) /* note */ \\\n"
        "  PD_REGISTER_KERNEL(name##_coo, CPU, ALL_LAYOUT, K, __VA_ARGS__) {} \\\n"
        "  PD_REGISTER_KERNEL(name##_csr, CPU, ALL_LAYOUT, K, __VA_ARGS__) {}\n"
        "#define EACH(apply) apply(sin, float) apply(cos, half_t)\n"
        "using half_t = phi::dtype::float16;\n"
        "EACH(BOTH)\n"
    )
    registry = scan(saved(source))
    assert registry.table("cpu") == {
        f"{name}_{layout}": {"cpu": [dtype]}
        for name, dtype in (("sin", "float32"), ("cos", "float16"))
        for layout in ("coo", "csr")
    }
    assert {site.line for site in registry.cells.values()} == {6}


def test_conditions_among_the_arguments_follow_the_build():
    registry = scan(
        "#if CUDNN_VERSION_MIN(8, 1, 0)\n#define HAS_BF16\n#endif\n"
        "PD_REGISTER_KERNEL(conv, KPS, ALL_LAYOUT, K, float\n"
        "#ifdef HAS_BF16\n, phi::dtype::bfloat16) {}\n#else\n) {}\n#endif\n"
    )
    assert registry.table("cuda") == {"conv": {"gpu": ["bfloat16", "float32"]}}
    assert registry.table("rocm") == {"conv": {"gpu": ["float32"]}}
    assert registry.table("cpu") == {}


def test_all_backends_and_all_dtypes_are_those_of_the_build_and_the_commit():
    header = {
        "paddle/phi/common/data_type.h": "enum class API DataType {\n UNDEFINED = 0, BOOL, // a note\n"
        " UINT32, PSTRING, FLOAT4, NUM_DATA_TYPES, ALL_DTYPE = UNDEFINED };"
    }
    source = (
        "PD_REGISTER_KERNEL_FOR_ALL_BACKEND_DTYPE(assign, ALL_LAYOUT, K) {}\n"
        "PD_REGISTER_GENERAL_KERNEL(strings_copy, CPU, ALL_LAYOUT, K<A, B>, ALL_DTYPE) {}\n"
    )
    assert scan(source, header).table("xpu") == {
        "assign": {"cpu": ["bool", "float4"], "xpu": ["bool", "float4"]},
        "strings_copy": {"cpu": ["bool", "float4", "pstring"]},
    }


def test_the_older_macros_fill_another_registry():
    registry = scan(
        "REGISTER_OP_CUDA_KERNEL(mul, ops::K<phi::GPUContext, float>, ops::K<C, plat::complex<float>>);\n"
        "REGISTER_OP_KERNEL(mul, MKLDNN, ::phi::CPUPlace, ops::K<int8_t, float>);\n"
        "REGISTER_OP_CPU_KERNEL_FUNCTOR(copy, double, ops::K, bool, ops::K);\n"
    )
    assert registry.table("cuda") == {}
    assert registry.table("cuda", legacy=True) == {
        "copy": {"cpu": ["bool", "float64"]},
        "mul": {"gpu": ["complex64", "float32"], "onednn": ["int8"]},
    }
    assert "gpu" not in registry.table("cpu", legacy=True)["mul"]


def test_a_wrapper_may_come_from_a_header():
    headers = {
        f"{KERNELS}/outer.h": '#include "wrap.h"\n',
        f"{KERNELS}/wrap.h": f"#define UNARY(name) {register('name')}",
    }
    registry = scan(f'#include "{KERNELS}/outer.h"\nUNARY(exp)\n', headers)
    assert registry.cells[Cell("exp", "cpu", "float32")][:2] == (PATH, 2)


def test_xpu_has_only_what_some_op_list_allows():
    lists = {
        "paddle/phi/backends/xpu/xpu2_op_list.cc": '{{"abs", Set({DataType::INT8})}, '
        '{"reduce_sum", Set({DataType::FLOAT32})}}',
        "paddle/phi/backends/xpu/xpu3_op_list.cc": '{"sum", Set({phi::DataType::INT32})},\n'
        '// {"sum", Set({DataType::BOOL})}',
        "paddle/phi/api/yaml/op_compat.yaml": "- op : sum (reduce_sum)\n",
    }
    registry = scan(register("sum", "XPU", "float", "int", "bool"), lists)
    assert registry.table("xpu") == {"sum": {"xpu": ["float32", "int32"]}}
    assert reasons(registry) == "sum: no XPU op list allows bool"


DOUBLING = "".join(f"#define M{n + 1} M{n} {'x' * 100} M{n}\n" for n in range(40))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("REGISTER_ELSEWHERE_KERNEL(abs);", "`REGISTER_ELSEWHERE_KERNEL` is not known"),
        (register("abs", "CPU", "Mystery"), "no dtype is known for `Mystery`"),
        (register("abs", "NPU"), "no profile has the backend `npu`"),
        (f"#ifdef NEW_FLAG\n{register('abs')}#endif\n", "no profile sets `NEW_FLAG`"),
        (f"#if CUDA_VERSION >= 99000\n{register('abs')}#endif\n", "no profile meets the conditions"),
        ("PD_REGISTER_KERNEL(abs, CPU, ALL_LAYOUT, K, float", "not understood"),
        (f"#ifdef\n{register('abs')}#endif\n", "malformed"),
        (f"#if 1 << 99999999999\n{register('abs')}#endif\n", "shifts"),
        (DOUBLING + register("abs", "CPU", "M40"), "expand to more than"),
        (
            f"#define P(x) x##x\n#define D(x) P(x)\n{register('D(' * 40 + 'a' + ')' * 40)}",
            "expand to more than",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_resolved_is_listed(source, reason):
    registry = scan(source)
    assert not registry.cells
    assert reason in reasons(registry)


def test_a_blob_is_read_once_and_a_missing_one_is_listed(tmp_path):
    store = Store()
    files = store.add(FRAMEWORK)
    lost = f"{KERNELS}/gpu/sum_kernel.cu"
    del store[files[lost]]
    first = take_inventory(files, Blobs(store.read, tmp_path / "cache"), ()).registry
    store.asked.clear()

    assert take_inventory(files, Blobs(store.read, tmp_path / "cache"), ()).registry == first
    assert set(store.asked) == {files[lost]}
    assert first.unresolved == ((lost, 1, "this clone lacks the file"),)
    assert not list(inventory(FRAMEWORK).registry.beyond(first))


def test_a_damaged_cache_only_costs_time(tmp_path):
    store = Store()
    (tmp_path / "cache").write_text("not a database" * 100)
    found = take_inventory(store.add(FRAMEWORK), Blobs(store.read, tmp_path / "cache"), ())
    assert found.registry == inventory(FRAMEWORK).registry


CONDITIONS = st.sampled_from(
    [
        "ifdef PADDLE_WITH_HIP",
        "ifndef LOCAL",
        "ifdef OTHER",
        "if defined(PADDLE_WITH_CUDA) || \\\n defined(PADDLE_WITH_XPU)",
        "if CUDA_VERSION >= 11000 && !defined(_WIN32)",
    ]
)
STATEMENTS = st.sampled_from(
    [
        *(register(name) for name in "abc"),
        "WRAP(d)\n",
        "PD_REGISTER_KERNEL(e, CPU, L, K,\n#ifdef OTHER\n int,\n#endif\n float) {}\n",
        "#define LOCAL\n",
        "#undef LOCAL\n",
        "#ifdef LOCAL\n#define OTHER\n#endif\n",
        f"/* {register('no')} */\n",
        'void f() { g("// ( PD_REGISTER_KERNEL", \'"\'); }\n',
    ]
)
PROGRAMS = st.recursive(
    STATEMENTS,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=5).map("".join)
        | st.builds("#{}\n{}#else\n{}#endif\n".format, CONDITIONS, inner, inner)
    ),
    max_leaves=14,
)


@pytest.mark.skipif(not shutil.which("cpp"), reason="needs a C preprocessor to compare with")
@settings(max_examples=60)
@given(PROGRAMS, st.sampled_from(PROFILES))
def test_an_outline_registers_what_the_whole_file_would(program, profile):
    source = f"#define WRAP(name) {register('name##_grad')}{program}"
    defined = "".join(f"#define {macro}\n" for macro in profile.defining(profile.macros))
    whole = subprocess.run(
        ["cpp", "-P", "-w"], input=defined + source, capture_output=True, text=True, check=True
    )
    code = "".join(line for line in whole.stdout.splitlines() if "void f" not in line)
    found = [each.what for each in read_source(source).registrations if profile.name in each.profiles]
    assert {(each.kernel, len(each.dtypes)) for each in found} == {
        (call.arguments[0], len(call.arguments) - 4) for call in calls_in(code)
    }


@given(
    st.lists(
        st.sampled_from([*'(),<>"\\\n/*#', "PD_REGISTER_KERNEL", "\n#if ", "\n#endif", "\n#define X", "X"])
    )
)
def test_no_text_breaks_the_scan(pieces):
    assert all(line >= 1 for _, line, _ in scan("".join(pieces)).unresolved)
