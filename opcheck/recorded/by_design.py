"""Ops that fail a check on purpose, in a way that no behaviour tells from a fault. The last resort."""

import re
from enum import Enum

from opcheck.recorded.calls import Call


class ByDesign(Enum):
    """Each is matched against the last part of an API's name."""

    # They allocate, and promise nothing about the values.
    UNWRITTEN = r"(new_)?empty(_.*)?|resize(_as)?_"
    # They address or describe the storage, or promise not to copy it.
    FOLLOWS_STRIDES = r".*(stride|contiguous).*|view(_as.*)?|resize(_as)?_|as_(complex|real)"
    # They work on the type's bits, or tell the type.
    FOLLOWS_TYPE = r"view|.*bitcast.*|nextafter|spacing|element_size|nbytes|is_.*|frexp"
    # In training they update the running statistics, with `max_norm` the table, and a counter itself.
    WRITES_INPUTS = r".*(batch|instance)_norm.*|embedding(_bag)?|assign|replace|increment"
    # The gradient is meant to differ from the derivative: it is cut, rescaled, passed straight through, or
    # taken as if the input were normalized.
    OWN_GRADIENT = r"detach_?|stop_gradient|embedding(_bag)?|gumbel_softmax|.*fake_quant.*|ctc_loss|assign"

    def excuses(self, call: Call) -> bool:
        return bool(re.fullmatch(self.value, call.api.rpartition(".")[2]))
