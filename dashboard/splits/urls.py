from django.urls import path

from dashboard.splits import buttons, views

urlpatterns = [
    path("r/<str:name>/splits/<int:pk>/", views.split_detail, name="split"),
    path("r/<str:name>/splits/<int:pk>/patches.zip", views.all_patches, name="split_patches"),
    path("r/<str:name>/splits/<int:pk>/<int:number>/", views.part_diff, name="split_part"),
    path("r/<str:name>/splits/<int:pk>/<int:number>.patch", views.part_patch, name="split_patch"),
    path("r/<str:name>/splits/<int:pk>/plan", views.plan_file, name="split_plan"),
    path("r/<str:name>/splits/<int:pk>/edit/", buttons.edit, name="edit_split"),
    path("r/<str:name>/splits/<int:pk>/tick/", buttons.tick, name="tick_part"),
    path("r/<str:name>/splits/<int:pk>/steps/<slug:action>/", buttons.run_steps, name="run_steps"),
]
