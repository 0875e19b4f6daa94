from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from dashboard.access import views
from dashboard.access.throttle import throttled

urlpatterns = [
    path("login/", throttled(LoginView.as_view()), name="login"),  # type: ignore[arg-type]
    path("admin/login/", throttled(admin.site.login)),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("account/", views.account, name="account"),
    path("account/password/", views.PasswordChange.as_view(), name="password_change"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
]
