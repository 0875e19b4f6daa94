"""Starting Django, for the commands that need it."""

import os

import django
from django.apps import apps
from pydantic import ValidationError

from opcheck.core.errors import BadInput
from opwatch.environ import Environ


def set_up_django(*, with_home: bool = True, settings: str = "opwatch.settings") -> None:
    if apps.ready:
        return
    try:
        environ = Environ()
        if with_home:
            environ.create_home()
    except ValidationError as error:
        mistake = error.errors()[0]
        raise BadInput(f"OPWATCH_{str(mistake['loc'][0]).upper()}: {mistake['msg']}") from None
    except OSError as error:
        raise BadInput(f"cannot use OPWATCH_HOME: {error}") from None
    os.environ["DJANGO_SETTINGS_MODULE"] = settings
    django.setup()
