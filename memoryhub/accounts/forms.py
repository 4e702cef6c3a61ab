from typing import Any

from django import forms
from django.contrib.auth import forms as auth
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from memories.vaults.times import time_zones
from privacy.password_attempts import clear_guesses, count_guess, is_own_password


class LoginForm(auth.AuthenticationForm):
    error_messages = {
        **auth.AuthenticationForm.error_messages,
        "invalid_login": _("That username and password do not match."),
    }

    def clean_username(self) -> str:
        typed: str = self.cleaned_data["username"]
        known = User.objects.filter(username__iexact=typed).values_list("username", flat=True)
        return known.first() or typed

    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        count_guess(self.request, self.cleaned_data["username"])
        cleaned = super().clean()
        clear_guesses(cleaned["username"])
        return cleaned


class SignupForm(auth.UserCreationForm[User]):
    time_zone = forms.CharField(required=False, widget=forms.HiddenInput({"data-time-zone": True}))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = gettext("Letters, digits and @ . + - _")
        _shorten_help(self.fields["password1"], self.fields["password2"])

    def clean_time_zone(self) -> str:
        # The browser filled it in, so the person could not correct it.
        zone: str = self.cleaned_data["time_zone"]
        return zone if zone in time_zones() else "UTC"


class ResetForm(auth.SetPasswordForm):  # type: ignore[type-arg]  # Generic only in the stubs.
    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        _shorten_help(self.fields["new_password1"], self.fields["new_password2"])


class PasswordForm(ResetForm):
    old_password = forms.CharField(
        label=_("Current password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )
    field_order = ["old_password"]

    def __init__(self, request: HttpRequest, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(user, *args, **kwargs)
        self.request = request

    def clean_old_password(self) -> str:
        password: str = self.cleaned_data["old_password"]
        if not is_own_password(self.request, self.user, password):
            raise forms.ValidationError(gettext("That is not your current password."))
        return password


def _shorten_help(password: forms.Field, again: forms.Field) -> None:
    password.help_text = gettext("At least 8 characters, and not easy to guess.")
    again.label, again.help_text = gettext("Repeat the password"), ""
