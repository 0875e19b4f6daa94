import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from opcheck.gpu.device import Device
from opcheck.gpu.remote import open_device
from opcheck.gpu.tuning import Tuning
from tests.gpu.emulator.driver import TARGETS, Emulator, obstacle
from tests.gpu.hardware import find_gpu


@pytest.fixture(scope="session")
def builds(pytestconfig):
    """Kept between runs where pytest has a cache: each file is named by a digest of what made it."""
    if reason := obstacle():
        pytest.skip(reason)
    if cache := getattr(pytestconfig, "cache", None):
        yield cache.mkdir("emulator")
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)


@pytest.fixture
def emulate(builds):
    with ExitStack() as stack:

        def start(target=TARGETS[32], **options):
            return Device(stack.enter_context(closing(Emulator(target, builds, **options))))

        yield start


@pytest.fixture(scope="session")
def backend():
    found, reason = find_gpu()
    return found or pytest.skip(reason)


@pytest.fixture
def gpu(backend):
    with open_device(backend, {}) as device:
        yield device.planning(Tuning())


@pytest.fixture(params=["wave32", "wave64", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "gpu":
        return request.getfixturevalue("gpu")
    return request.getfixturevalue("emulate")(TARGETS[int(request.param.removeprefix("wave"))])
