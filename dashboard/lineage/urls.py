from django.urls import path

from dashboard.lineage import views

urlpatterns = [path("r/<str:name>/lineage/", views.descent_list, name="lineage")]
