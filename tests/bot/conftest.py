from functools import cache

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt import algorithms

from bot.github.client import GitHub
from bot.models import Link
from dashboard.models import Repository
from tests.bot.forge import Forge
from tests.bot.scene import link_scene
from tests.bot.stand_in import StandIn
from tests.dashboard.conftest import _server  # noqa: F401
from tests.opwatch.conftest import opwatch  # noqa: F401


@pytest.fixture(scope="session")
def key_file(tmp_path_factory):
    key, path = rsa.generate_private_key(65537, 2048), tmp_path_factory.mktemp("app") / "key.pem"
    form = serialization.PrivateFormat.TraditionalOpenSSL
    path.write_bytes(key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()))
    with pytest.MonkeyPatch.context() as patch:
        # PyJWT reads the key for each token, and checking its primes takes 40 ms.
        patch.setattr(algorithms, "load_pem_private_key", cache(algorithms.load_pem_private_key))
        yield path


@pytest.fixture
def github(repo):
    with StandIn(Forge(repo)) as server:
        yield server
        server.shutdown()
    assert server.violations == []


@pytest.fixture
def scene(github, settings, key_file):
    return link_scene(github, settings, key_file)


@pytest.fixture
def app(github, settings, key_file):
    settings.OPWATCH_GITHUB_URL = settings.OPWATCH_GITHUB_API_URL = github.url
    settings.OPWATCH_GITHUB_APP_ID, settings.OPWATCH_GITHUB_KEY_FILE = "1", key_file


@pytest.fixture
def link(app, github):
    """With no history behind it, which makes it far cheaper than a scene."""
    repository = Repository.objects.create(name="project", source=f"{github.url}/owner/project.git")
    link = Link.objects.create(repository=repository, full_name="owner/project", live=True)
    GitHub(link).identify()
    return link
