"""From a Python API as people type it to the names that its op may have."""

import re

from opcheck.naming import words_in

_API = re.compile(r"(?:[A-Za-z_]\w*\.)*(?P<name>[A-Za-z_]\w*)(?:\(.*\))?", re.ASCII)
_OF_A_LAYER = re.compile(r"(?<=[A-Za-z])(?:[1-3][Dd]|Loss)$")


def op_names(typed: str) -> list[str]:
    """Likeliest first: `nn.BatchNorm2D` gives batchnorm2d, batch_norm2d, batchnorm, batch_norm."""
    if not (api := _API.fullmatch(typed.strip())):
        return []
    name = api["name"].strip("_")
    spellings = (
        spelling
        for each in (name, _OF_A_LAYER.sub("", name))
        for spelling in (each.lower(), re.sub(r"(?<=\d)_d$", "d", "_".join(words_in(each))))
    )
    return list(dict.fromkeys(filter(None, spellings)))
