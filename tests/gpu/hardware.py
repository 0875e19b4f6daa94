import functools

from opcheck.gpu.device import DeviceError
from opcheck.gpu.remote import open_device
from opcheck.gpu.target import BACKENDS


@functools.cache
def find_gpu():
    """The backend that works on this host, or why none does."""
    reasons = []
    for backend in BACKENDS:
        try:
            with open_device(backend, {}):
                return backend, ""
        except DeviceError as error:
            reasons.append(f"{backend}: {error}")
    return None, "no GPU: " + "; ".join(reasons)
