"""A small framework that is laid out as Paddle is."""

import hashlib

from opcheck.registry.blobs import Blobs
from opcheck.registry.frameworks import take_inventory
from opcheck.registry.impact import assess

KERNELS = "paddle/phi/kernels"
OPS_YAML = "paddle/phi/ops/yaml/ops.yaml"
SUITE = ("sum", "mean", "fused_layer_norm")


def register(name, backend="CPU", *dtypes):
    types = ", ".join(dtypes or ["float"])
    return f"PD_REGISTER_KERNEL({name}, {backend}, ALL_LAYOUT, phi::Kernel, {types}) {{}}\n"


def op(name, kernel=None):
    return f"- op : {name}\n  infer_meta :\n    func : {name.title()}InferMeta\n" + (
        f"  kernel :\n    func : {kernel or name}\n\n"
    )


def op_test(name, op_type, dtype="np.float32", extra=""):
    return f"class {name}(OpTest):\n    def setUp(self):\n" + (
        f"        self.op_type = '{op_type}'\n        self.dtype = {dtype}\n{extra}\n"
    )


SUM_API = "def sum(x):\n    x = _C_ops.cast(x)\n    return _C_ops.sum(x)\n\n\n"
FRAMEWORK = {
    f"{KERNELS}/cpu/sum_kernel.cc": f'#include "{KERNELS}/impl/sum_kernel_impl.h"\n' + register("sum"),
    f"{KERNELS}/cpu/sum_grad_kernel.cc": register("sum_grad"),
    f"{KERNELS}/gpu/sum_kernel.cu": register("sum", "GPU", "float", "phi::dtype::float16"),
    f"{KERNELS}/impl/sum_kernel_impl.h": f'#include "{KERNELS}/funcs/reduce.h"\n',
    f"{KERNELS}/funcs/reduce.h": "int reduce();\n",
    f"{KERNELS}/cpu/activation_kernel.cc": register("relu") + register("tanh"),
    f"{KERNELS}/gpu/norm_kernel.cu": f"#ifndef PADDLE_WITH_HIP\n{register('residual_norm', 'GPU')}#endif\n",
    OPS_YAML: op("sum") + op("relu") + op("tanh") + op("residual_norm"),
    "paddle/phi/backward.yaml": "- backward_op : sum_grad\n  forward : sum (Tensor x) -> Tensor(out)\n",
    "paddle/phi/ops/yaml/op_compat.yaml": "- op : sum (reduce_sum)\n- op : add_n (sum)\n",
    "paddle/phi/infermeta/unary.cc": "void SumInferMeta() {}\n\nvoid ReluInferMeta() {}\n",
    "python/paddle/math.py": f"{SUM_API}def fused_layer_norm(x):\n    return _C_ops.residual_norm(x)\n",
    "test/legacy_test/test_reduce_op.py": op_test("TestSum", "reduce_sum"),
}


class Store(dict):
    """Blobs by their digest, as a repository would hold them."""

    def __init__(self):
        self.asked = []

    def add(self, files):
        contents = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
        listing = {
            path: hashlib.sha1(each).hexdigest() for path, each in contents.items() if each is not None
        }
        self.update({blob: contents[path] for path, blob in listing.items()})
        return listing

    def read(self, blobs):
        self.asked += blobs
        return {blob: self[blob] for blob in blobs if blob in self}


def inventory(files, suite=SUITE):
    store = Store()
    return take_inventory(store.add(files), Blobs(store.read), suite)


def impact(edits, files=FRAMEWORK, suite=SUITE):
    return assess(inventory(files, suite), inventory(files | edits, suite), edits.keys())
