from tests.dashboard.conftest import _server, world  # noqa: F401
