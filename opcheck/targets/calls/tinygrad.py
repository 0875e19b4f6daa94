"""tinygrad's public tensor API."""

# mypy: disable-error-code="import-not-found"
import tinygrad

RECORD = ("tinygrad.Tensor",)
EXAMPLE_IMPORTS = "import math, numpy as np\nfrom tinygrad import *\nfrom tinygrad import nn"
# A fork would prepare its rewrite rules and compile its kernels all over again.
FORKS = False


def seed(number: int) -> None:
    tinygrad.Tensor.manual_seed(number)
