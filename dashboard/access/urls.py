from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from dashboard.access import views
from dashboard.access.throttle import throttled
from dashboard.views import actions

urlpatterns = [
    path("login/", throttled(LoginView.as_view()), name="login"),  # type: ignore[arg-type]
    path("admin/login/", throttled(admin.site.login)),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("account/", views.account, name="account"),
    path("account/password/", views.PasswordChange.as_view(), name="password_change"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
    path("runners/<int:pk>/<slug:action>/", actions.act_on_runner, name="act_on_runner"),
    path("r/<str:name>/mutes/new/", actions.mute_case, name="mute_case"),
    path("mutes/<int:pk>/unmute/", actions.unmute, name="unmute"),
    path("bisections/from/<int:pk>/", actions.bisect, name="bisect"),
    path("bisections/<int:pk>/cancel/", actions.cancel_bisection, name="cancel_bisection"),
]
