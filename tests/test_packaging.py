"""The wheel, installed in an environment that cannot see this checkout."""

import json
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx
import pytest

from tests import toy
from tests.opwatch.conftest import Installation
from tests.servers import NO_KEEP_ALIVE

ROOT = Path(__file__).parents[1]
PACKAGES = ("bot", "changes", "dashboard", "opcheck", "opwatch", "runner")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_product_and_no_other_name(wheel):
    sources = (path for name in (*PACKAGES, "templates") for path in (ROOT / name).rglob("*"))
    wanted = {
        re.sub("^templates/", "opwatch/templates/", path.relative_to(ROOT).as_posix())
        for path in sources
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == wanted


def test_the_wheel_judges_a_framework_whose_modules_have_our_names(wheel, repo, tmp_path):
    """From inside that framework's checkout, with PYTHONPATH=. as its developers have it."""
    venv.create(prefix := tmp_path / "venv")
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin" / "python", "--quiet"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--no-compile", wheel], check=True)
    (next(prefix.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    namesakes = sorted(set(PACKAGES) - {"opwatch"})
    uses_them = "".join(f"from {name} import THEIRS\n" for name in namesakes)
    files = {f"{name}/__init__.py": "THEIRS = True" for name in namesakes}
    first = repo.commit("Start", files | {"toy.py": uses_them + toy.source()})
    repo.commit("Break it (#1)", {"toy.py": uses_them + toy.source(toy.WRONG)})
    (tmp_path / "adapter.py").write_text(toy.ADAPTER)
    (tmp_path / "opwatch.toml").write_text(toy.SETTINGS)
    env = Installation(tmp_path).env | {"PYTHONPATH": str(repo.path)}

    def start(*arguments):
        command = [prefix / "bin" / "opwatch", *arguments]
        return subprocess.Popen(command, cwd=repo.path, env=env, stdout=subprocess.PIPE, text=True)

    start("ingest", ".", "--config", "../opwatch.toml").communicate()
    with start("serve", "--port", "0") as server:
        try:
            url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            printed, _ = start("verify", "project", f"{first}..main", "-k", toy.CASE, "--json").communicate()
            with httpx.Client(base_url=url, trust_env=False, timeout=60, limits=NO_KEEP_ALIVE) as browser:
                page = browser.get(f"/r/project/changes/{repo.head}/").text
                assets = re.findall(r'"(/static/[^"]+)"', page)
                assert {browser.get(asset).status_code for asset in assets} == {200}
        finally:
            server.terminate()
    assert [each["regressed"] for each in json.loads(printed)["changes"]] == [[toy.CASE]]
    assert toy.CASE in page
