from typing import Any

from django.conf import settings
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from memories.errors import Forbidden
from memories.vaults.access import Access
from memories.vaults.times import time_zones
from memories.web.decorators import owner_view
from memories.web.shortcuts import posted, toast, user_of
from memories.writing.vault_settings import change_settings
from memoryhub.accounts import joining
from memoryhub.accounts.forms import LoginForm, PasswordForm, ResetForm, SignupForm
from privacy.models import Link
from privacy.password_attempts import count_signup


class LoginView(auth.LoginView):
    form_class = LoginForm
    template_name = "accounts/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(signup_open=settings.SIGNUP == "open", **kwargs)


def sign_up(request: HttpRequest) -> HttpResponse:
    if settings.SIGNUP != "open":
        raise Forbidden(gettext("New accounts are by invitation."))
    return _join(request, None)


def follow_link(request: HttpRequest, token: str) -> HttpResponse:
    link = joining.open_link(token)
    if link.user and link.purpose == Link.Purpose.RESET:
        return _reset(request, link, link.user)
    if (
        isinstance(request.user, User)
        and link.purpose == Link.Purpose.ADMINISTRATOR
        and "promote" in request.POST
    ):
        joining.make_administrator(request.user, link)
        toast(request, gettext("You are now the administrator."))
        return redirect("chat")
    return _join(request, link)


@owner_view
def account(request: HttpRequest, access: Access) -> HttpResponse:
    form = PasswordForm(request, user_of(request), posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        toast(request, gettext("Password changed. Your other browsers are logged out."))
        return redirect("account")
    context = {
        "form": form,
        "zones": time_zones(),
        "zone": access.vault.time_zone,
        "now": access.local_time(),
    }
    return render(request, "accounts/account.html", context)


@require_POST
@owner_view
def set_time_zone(request: HttpRequest, access: Access) -> HttpResponse:
    change_settings(access, time_zone=request.POST.get("time_zone", ""))
    toast(request, gettext("Time zone saved."))
    return redirect("account")


def _join(request: HttpRequest, link: Link | None) -> HttpResponse:
    form = SignupForm(posted(request))
    if form.is_bound:
        count_signup(request)
    if form.is_valid():
        login(request, joining.create_account(form, link))
        return redirect("chat")
    return render(request, "accounts/signup.html", {"form": form, "purpose": link and link.purpose})


def _reset(request: HttpRequest, link: Link, user: User) -> HttpResponse:
    form = ResetForm(user, posted(request))
    if form.is_valid():
        login(request, joining.reset_password(form, link))
        toast(request, gettext("Password changed. Your other browsers are logged out."))
        return redirect("chat")
    return render(request, "accounts/reset.html", {"form": form})
