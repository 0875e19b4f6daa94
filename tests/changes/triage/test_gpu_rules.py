"""32-bit offsets, 32-wide warps, and kernels without tests."""

import pytest

from changes.triage.examining import examine, standing
from changes.triage.findings import Untested

PATH = "kernels/gpu/scale.cu"
BUILDS_HIP = {"kernels/CMakeLists.txt": "if(WITH_ROCM)\n  hip_library(kernels ${sources})\nendif()\n"}


def kernel(body):
    return f"template <typename T>\n__global__ void Scale(T* out, int64_t n, int cols) {{\n  {body}\n}}\n"


@pytest.mark.parametrize(
    "body",
    [
        "int i = blockIdx.x * blockDim.x + threadIdx.x;\n  out[i] = 0;",
        "const unsigned int i =\n      threadIdx.x + blockDim.x * blockIdx.x;\n  *(out + i) = 0;",
        "auto i = blockIdx.x * blockDim.x + threadIdx.x;\n  out[i] = 0;",
        "int64_t i = blockIdx.x * blockDim.x + threadIdx.x;\n  out[i] = 0;",
        "for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x) out[i] = 0;",
        "int row = blockIdx.x; int offset = row * cols;\n  out[offset] = 0;",
        "int row = blockIdx.x; out[row * cols + threadIdx.x] = 0;",
        "T* row = out + blockIdx.x * cols;",
        "CUDA_KERNEL_LOOP(i, n) { out[i] = 0; }",
        "int size = x.numel();",
        "int32_t count = static_cast<int32_t>(x->numel());",
        "Launch(static_cast<int>(x.numel()));",
    ],
)
def test_32_bit_offsets_and_counts(history, body):
    assert history.edited(PATH, None, kernel(body)) == [("narrow-index", 3)]


@pytest.mark.parametrize(
    "body",
    [
        "int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;\n  out[i] = 0;",
        "int64_t i = blockIdx.x * (int64_t)blockDim.x + threadIdx.x;\n  out[i] = 0;",
        "int64_t row = blockIdx.x;\n  out[row * cols + threadIdx.x] = 0;",
        "int row = blockIdx.x;\n  out[row * n] = 0;",
        "int i = threadIdx.x;\n  out[i] = 0;",
        "int row = threadIdx.y + blockIdx.y;\n  __shared__ T tile[99];\n  tile[row * cols] = 0;",
        "int i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i < batch_size) out[i] = 0;",
        "size_t i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i < cols) out[i] = 0;",
        "int top = blockIdx.x * TILE + threadIdx.x;\n  out[top * n + blockIdx.y] = 0;",
        "int rank = shape.numel();",
        "int rows = 4; int size = rows * cols;\n  out[size + (int64_t)blockIdx.x] = 0;",
        "int blocks = (x.numel() + 255) / 256;",
        "CHECK(x.numel() <= INT_MAX);\n  int size = x.numel();",
        "// int size = x.numel();",
    ],
)
def test_arithmetic_that_fits(history, body):
    assert history.edited(PATH, None, kernel(body)) == []


def test_old_gpu_code_is_not_new_for_being_ported(history):
    old, new = "int size = x->numel();\n  Fluid(size);", "const int size = x.numel();\n  Phi(size, 1, 2, 3);"

    assert history.findings({"fluid/a.cu": kernel(old)}, {"fluid/a.cu": None, PATH: kernel(new)}) == []
    assert history.findings({"fluid/scale_op.cu": kernel(old)}, {PATH: kernel(old)}) == []
    renamed = {"fluid/scale_op.h": "\n", PATH: kernel("int size = input.numel();")}
    assert history.findings({"fluid/scale_op.h": f"void Run() {{\n  {old}\n}}\n"}, renamed) == []
    assert history.edited(PATH, kernel(old), kernel(old.replace("size", "count"))) == []
    assert history.edited("kernels/cpu/scale.cc", None, "void Scale() {\n  int size = x.numel();\n}\n") == []


@pytest.mark.parametrize(
    "body",
    [
        "constexpr int kWarpSize = 32;",
        "#define WARP_SIZE 32",
        "int lane = threadIdx.x % 32;",
        "int lane_id = tid & 0x1f;",
        "int wid = threadIdx.x >> 5;",
        "if (threadIdx.x % 32 == 0) shared[0] = WarpSum(v);",
        "for (int d = 16; d > 0; d >>= 1) v += __shfl_down(v, d);",
        "v = __shfl_xor_sync(0xFFFFFFFF, v, 1);",
        "unsigned votes = __ballot(v);",
    ],
)
def test_a_32_wide_warp_matters_only_where_hip_builds(history, body):
    assert history.edited(PATH, None, kernel(body), beside=BUILDS_HIP) == [("warp-size", 3)]
    assert history.edited(PATH, None, kernel(body)) == []


@pytest.mark.parametrize(
    ("opening", "found"),
    [
        ("#ifdef PADDLE_WITH_CUDA", False),
        ("#ifndef __HIPCC__", False),
        ("#if defined(USE_ROCM)\n#define WARP_SIZE 64\n#else", False),
        ("#if !defined(USE_ROCM) && (FAST || SMALL)", False),
        ("#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700", False),
        ("#if defined(PADDLE_WITH_CUDA) || defined(PADDLE_WITH_HIP)", True),
        ("#ifdef PADDLE_WITH_CUDA\n#else", True),
        ("#ifndef SCALE_H_", True),
    ],
)
def test_the_preprocessor_decides_what_hip_sees(history, opening, found):
    source = f"{opening}\n#define WARP_SIZE 32\n#endif\n"

    assert bool(history.edited(PATH, None, source, beside=BUILDS_HIP)) == found


@pytest.mark.parametrize(
    "script",
    [
        'if(WITH_ROCM)\n  list(REMOVE_ITEM sources "gpu/scale.cu")\nendif()\n',
        "if(WITH_ROCM)\n  hip_library(a a.cu)\nelse()\n  nv_library(b gpu/scale.cu)\nendif()\n",
    ],
)
def test_cmake_may_keep_a_file_from_hip(history, script):
    beside = {"kernels/CMakeLists.txt": script}

    assert history.edited(PATH, None, "#define WARP_SIZE 32\n", beside=beside) == []


@pytest.mark.parametrize(
    ("use", "found"), [("dim3 block(WARP_SIZE, 4);", False), ("x = i % WARP_SIZE;", True)]
)
def test_a_warp_size_that_only_shapes_blocks_is_harmless(history, use, found):
    assert (
        bool(history.edited(PATH, None, f"#define WARP_SIZE 32\n{kernel(use)}", beside=BUILDS_HIP)) == found
    )


@pytest.mark.parametrize(
    "reduces", ["__shfl_xor(v, 1, 32)", "__shfl_xor(v, 1, kWarpSize)", "WarpSum<T, 32>(v)"]
)
def test_groups_of_32_that_are_asked_for_work_in_any_warp(history, reduces):
    assert (
        history.edited(PATH, None, kernel(f"int lane = tid % 32;\n  v = {reduces};"), beside=BUILDS_HIP) == []
    )


def test_a_header_that_is_copied_is_not_new(history):
    header = "#include <hip/hip_runtime.h>\n#define WARP_SIZE 32\n" + kernel("int lane = threadIdx.x % 32;")

    assert len(history.findings({}, {"phi/norm.h": header})) == 2
    assert history.findings({"fluid/norm.h": header}, {"phi/norm.h": header}) == []


def test_untested_cells_make_one_finding_for_each_op(history):
    cells = [
        Untested("relu", name, "gpu", dtype, PATH, 7)
        for name in ("relu", "relu_grad")
        for dtype in ("int8", "int16")
    ]
    base = history.commit({})
    head = history.commit({PATH: "\n"}, base)
    later = history.commit({}, head)

    [found] = examine(history.git, base, head, untested=cells)

    assert (found.rule, found.path, found.line) == ("untested-kernel", PATH, 7)
    assert "`int16`, `int8` on `gpu`" in found.message
    for still, stands in ((None, True), (cells[:1], True), ([], False)):
        assert bool(standing(history.git, [found], head, later, untested=still)) == stands


@pytest.mark.parametrize(
    ("after", "found"),
    [
        ({"test/test_sparse.py": "def test_relu():\n    check('float32')\n"}, True),
        ({"test/test_sparse.py": "def test_prelu():\n    check('bfloat16')\n"}, True),
        ({"test/test_sparse.py": "def test_relu():\n    check('bfloat16')\n"}, False),
        ({"fluid/relu_op.cu": None}, False),
    ],
)
def test_the_change_may_show_that_a_cell_is_tested_or_old(history, after, found):
    cell = Untested("sparse_relu", "relu_coo", "gpu", "bfloat16", PATH, 1)
    before = {"fluid/relu_op.cu": "REGISTER_OP_CUDA_KERNEL(relu, bfloat16);\n"}

    assert bool(history.findings(before, after, untested=[cell])) == found


@pytest.mark.parametrize(
    ("old", "found"),
    [
        ("PD_REGISTER_KERNEL(scael, GPU, Scale, bfloat16)", False),
        ("REGISTER_OP_KERNEL(scale, CUDA, Scale<bfloat16>)", False),
        ("PD_REGISTER_KERNEL(scale, GPU, Scale, float)", True),
    ],
)
def test_a_kernel_gains_nothing_by_a_new_name_or_macro(history, old, found):
    cell = Untested("scale", "scale", "gpu", "bfloat16", PATH, 1)
    new = "PD_REGISTER_KERNEL(scale, GPU, Scale, bfloat16)"

    assert bool(history.findings({PATH: old}, {PATH: new}, untested=[cell])) == found


@pytest.mark.parametrize(
    ("dtype", "after"),
    [
        ("int64", {"test/test_scale.py": "x = ones(3).astype('int')\n"}),
        ("float16", {"test/test_resize.py": "resize('float16')\n", PATH: "\n"}),
    ],
)
def test_a_test_may_spell_the_dtype_or_the_op_in_another_way(history, dtype, after):
    assert history.findings({}, after, untested=[Untested("scale", "scale", "gpu", dtype, PATH, 1)]) == []


def test_a_variant_is_tested_under_the_name_of_its_file(history):
    cell = Untested("scale_by_tensor", "scale_by_tensor", "gpu", "bfloat16", PATH, 1)

    assert history.findings({}, {"test/test_scale.py": "check('bfloat16')\n"}, untested=[cell]) == []


@pytest.mark.parametrize(("dtype", "found"), [("float32", False), ("int8", True)])
def test_a_new_suite_may_reach_a_new_op_by_another_name(history, dtype, found):
    cell = Untested("gaussian", "gaussian", "gpu", dtype, PATH, 1)
    suite = {"test/test_normal.py": "def test_normal():\n    assert normal(x)\n"}

    assert bool(history.findings({}, suite, untested=[cell])) == found


@pytest.mark.parametrize(("dtype", "found"), [("float64", False), ("float16", True)])
def test_numpys_default_dtype_needs_no_test_that_names_it(history, dtype, found):
    cell = Untested("scale", "scale", "gpu", dtype, PATH, 1)
    assert bool(history.findings({}, {PATH: "// scale\n"}, untested=[cell])) == found
