from django.contrib import admin

from dashboard.admin import repositories, runners, runs

__all__ = ["repositories", "runners", "runs"]

admin.site.site_header = admin.site.site_title = "Opwatch admin"
