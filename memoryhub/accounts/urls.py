from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from memoryhub.accounts import views

urlpatterns = [
    path("", views.account, name="account"),
    path("time-zone/", views.set_time_zone, name="set_time_zone"),
    path("language/", set_language, name="set_language"),
    path("login/", views.LoginView.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("signup/", views.sign_up, name="signup"),
    path("link/<slug:token>/", views.follow_link, name="link"),
]
