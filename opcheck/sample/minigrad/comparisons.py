from .tensor import Tensor


def equal(x: Tensor, y: Tensor) -> Tensor:
    return Tensor(x.data == y.data, "bool")


def not_equal(x: Tensor, y: Tensor) -> Tensor:
    return Tensor(x.data != y.data, "bool")


def less_than(x: Tensor, y: Tensor) -> Tensor:
    return Tensor(x.data < y.data, "bool")


def less_equal(x: Tensor, y: Tensor) -> Tensor:
    return Tensor(x.data <= y.data, "bool")


def greater_than(x: Tensor, y: Tensor) -> Tensor:
    return less_than(y, x)


def greater_equal(x: Tensor, y: Tensor) -> Tensor:
    return less_equal(y, x)
