"""The ops that the sample framework has. All others are unsupported there."""

import re

from opcheck.running.adapter import read_adapter

SAMPLE_OPS = tuple(re.findall(r"^(?:def )?op_(\w+)", read_adapter("sample").sources[0], re.MULTILINE))
