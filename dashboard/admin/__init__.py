from django.contrib import admin

from dashboard.admin import access, bisections, finds, mutes, repositories, runners, runs, upload_tokens

__all__ = ["access", "bisections", "finds", "mutes", "repositories", "runners", "runs", "upload_tokens"]

admin.site.site_header = admin.site.site_title = "Opwatch admin"
