import os

from django.core.wsgi import get_wsgi_application

from opwatch.environ import Environ

os.environ["DJANGO_SETTINGS_MODULE"] = "opwatch.settings"
Environ().create_home()
application = get_wsgi_application()
