"""A GPU runner's proof that its sandbox reaches the device. CuPy is a stand-in whose driver is a file."""

from runner import bubblewrap, self_test
from runner.protocol import Device
from runner.self_test import SelfTest
from tests.runner import test_sandbox
from tests.runner.test_sandbox import settings_in

pytestmark = test_sandbox.pytestmark

GPU = Device(name="AMD gfx90a", architecture="gfx90a", selector="2")
CUPY = """
import ctypes, os
from types import SimpleNamespace as Space

def properties(device):
    assert os.environ["ROCR_VISIBLE_DEVICES"] == "2"
    if not os.path.exists({driver!r}):
        raise RuntimeError("hipErrorNoDevice: no ROCm-capable device is detected")
    sizes = dict(multiProcessorCount=1, sharedMemPerBlock=65536, warpSize=64)
    return dict(name=b"stand-in", gcnArchName=b"gfx90a:xnack-", **sizes)

def alloc(size):
    memory = ctypes.create_string_buffer(size)
    return Space(memory=memory, ptr=ctypes.addressof(memory))

def memcpy(destination, source, size, *_):
    ctypes.memmove(destination, source, size)

runtime = Space(is_hip=True, getDeviceProperties=properties, deviceSynchronize=int)
vars(runtime).update(memcpy=memcpy, memcpyAsync=memcpy)
vars(runtime).update(memcpyHostToDevice=1, memcpyDeviceToHost=2, memcpyDeviceToDevice=3)
cuda = Space(runtime=runtime, alloc=alloc)
"""


def test_a_sandbox_that_hides_the_driver_puts_the_runner_out_of_service(tmp_path, monkeypatch):
    for folder in (packages := tmp_path / "packages", driver := tmp_path / "driver"):
        folder.mkdir()
    (packages / "cupy.py").write_text(CUPY.format(driver=str(driver)))
    monkeypatch.setenv("PYTHONPATH", str(packages))
    monkeypatch.setattr(self_test, "self_test", lambda backend, env: "")  # outside, all is well

    def fault(**settings):
        return SelfTest("rocm", [GPU], settings_in(tmp_path, **settings)).fault

    hidden = fault(sandbox="bubblewrap", readable=[packages])
    assert all(words in hidden for words in ("inside the sandbox", "hipErrorNoDevice", "RUNNER_READABLE"))
    assert fault(sandbox="bubblewrap", readable=[packages, driver]) == ""
    assert fault() == ""


def test_the_shipped_sandbox_shows_amds_own_libdrm(monkeypatch):
    monkeypatch.setattr(bubblewrap, "_existing", list)
    assert "--ro-bind /opt/amdgpu /opt/amdgpu" in " ".join(bubblewrap.command("rocm", [], []))
