from opwatch.settings.service import *  # noqa: F403
from opwatch.settings.site import *  # noqa: F403
