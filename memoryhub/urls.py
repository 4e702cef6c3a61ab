from django.urls import path

from memoryhub.health import healthz

urlpatterns = [
    path("healthz", healthz),
]
