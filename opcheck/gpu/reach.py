"""`python -m opcheck.gpu.reach BACKEND` exits 0 if this process can use a GPU, and else says why not.

It compiles nothing and writes no file, so it runs wherever a framework would: in a sandbox, above all.
"""

import sys

import numpy as np

from opcheck.gpu.cupy_driver import CupyDriver
from opcheck.gpu.device import Copy, Device, DeviceError
from opcheck.gpu.program import Buffer


def round_trip(device: Device) -> None:
    sent = np.arange(2**16, dtype=np.float32)
    source, copy = device.put(sent), Buffer.new("float32", sent.size)
    device.driver.run([Copy(device.address(copy), device.address(source), source.size)])
    if not np.array_equal(device.read(copy), sent):
        raise DeviceError("a tensor came back changed")


if __name__ == "__main__":
    try:
        round_trip(Device(CupyDriver(sys.argv[1])))
    except Exception as error:
        sys.exit(" ".join(str(error).split()) or repr(error))
