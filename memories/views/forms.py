"""Defines what the dashboard's forms may say. The core checks the rest, and every choice comes from `Access`."""

from datetime import date, datetime, time, timedelta
from typing import Any, cast
from uuid import UUID
from zoneinfo import ZoneInfo

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from memories.errors import Invalid
from memories.language.statements import MAX_TEXT
from memories.models import Memory, Space, Team
from memories.vaults.access import Access, find
from memories.writing.editing import Details

Choices = list[tuple[str, Any]]
MAX_QUERY = 300
_ANY = ("", _("Any"))
_STATUSES = [
    ("", _("Current")),
    ("pinned", _("Pinned")),
    ("expiring", _("Expiring")),
    ("superseded", _("Superseded")),
    ("all", _("Any")),
]


class DayField(forms.DateField):
    def __init__(self, label: Any, help_text: Any = "") -> None:
        widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def validate(self, value: date | None) -> None:
        if value and not 1900 < value.year < 9000:
            raise forms.ValidationError(gettext("Choose a day between the years 1900 and 9000."))


class Form(forms.Form):
    def offer(self, name: str, choices: Choices) -> None:
        cast(forms.ChoiceField, self.fields[name]).choices = choices

    def complaints(self) -> str:
        return " ".join(f"{field.label}: {error}" for field in self for error in field.errors)


class FilterForm(Form):
    q = forms.CharField(label=_("Search"), max_length=MAX_QUERY, required=False)
    kind = forms.ChoiceField(label=_("Kind"), choices=[_ANY, *Memory.Kind.choices], required=False)
    space = forms.ChoiceField(label=_("Space"), required=False)
    scope = forms.ChoiceField(label=_("Recalled in"), required=False)
    status = forms.ChoiceField(label=_("Status"), choices=_STATUSES, required=False)
    since = DayField(_("Said from"))
    until = DayField(_("Said until"))

    def __init__(self, access: Access, data: Any) -> None:
        super().__init__(data, auto_id="filter-%s", label_suffix="")
        self.offer("space", [_ANY, *space_choices(access)])
        private, shared, *teams = audience_choices(access)
        self.offer("scope", [_ANY, private, shared, (Memory.Scope.TEAM, _("Any team")), *teams])


class MemoryForm(Form):
    text = forms.CharField(label=_("Memory"), max_length=MAX_TEXT, widget=forms.Textarea({"rows": 2}))
    kind = forms.ChoiceField(label=_("Kind"), choices=Memory.Kind.choices, required=False)
    audience = forms.ChoiceField(label=_("Recalled in"), required=False)
    expires_on = DayField(_("Keep until"), _("Leave empty to keep it."))

    def __init__(self, access: Access, data: Any = None, memory: Memory | None = None) -> None:
        super().__init__(data, auto_id=f"memory-{memory.id if memory else 'new'}-%s", label_suffix="")
        self.access = access
        self.offer("audience", audience_choices(access))
        if memory:
            last_day = memory.kept_until and access.local_time(memory.kept_until).date()
            audience = str(memory.team_id or memory.scope)
            self.initial = {
                "text": memory.text,
                "kind": memory.kind,
                "audience": audience,
                "expires_on": last_day,
            }

    def clean_expires_on(self) -> date | None:
        day: date | None = self.cleaned_data["expires_on"]
        if day and day < self.access.local_time().date():
            raise forms.ValidationError(gettext("That day has passed. To remove it now, forget it."))
        return day

    def details(self) -> Details:
        """Returns only what was changed, so that an edit of the text leaves an expiry's hour alone."""
        values, details = self.cleaned_data, Details()
        if values["kind"]:
            details["kind"] = values["kind"]
        if values["audience"]:
            details |= audience_details(values["audience"])
        if "expires_on" in self.data and "expires_on" in self.changed_data:
            details["expires_at"] = values["expires_on"] and end_of(self.access, values["expires_on"])
        return details


class NewMemoryForm(MemoryForm):
    space = forms.ChoiceField(label=_("Space"), required=False)
    field_order = ["text", "kind", "space"]

    def __init__(self, access: Access, data: Any = None) -> None:
        super().__init__(access, data)
        self.offer("kind", [("", _("Automatic")), *Memory.Kind.choices])
        self.offer("space", space_choices(access))


def space_choices(access: Access) -> Choices:
    ordered = sorted(access.spaces().only("name"), key=lambda space: (not space.is_default, space.name))
    return [(str(space.id), space.label) for space in ordered]


def chosen_space(access: Access, space_id: str | None) -> Space:
    return find(access.spaces(), parse_id(space_id)) if space_id else access.space


def audience_choices(access: Access) -> Choices:
    """Offers a scope and, for a team, which one, as a single choice."""
    teams = Team.objects.filter(id__in=access.team_ids).order_by("name")
    return [
        (Memory.Scope.PRIVATE, _("Its own space")),
        (Memory.Scope.SHARED, _("All my spaces")),
        *((str(team.id), gettext("Team: %(name)s") % {"name": team.name}) for team in teams),
    ]


def audience_details(audience: str) -> Details:
    if audience in (Memory.Scope.PRIVATE, Memory.Scope.SHARED):
        return {"scope": audience}
    return {"scope": Memory.Scope.TEAM, "team_id": parse_id(audience)}


def parse_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise Invalid(gettext("That is not an id.")) from None


def start_of(access: Access, day: date) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(access.vault.time_zone))


def end_of(access: Access, day: date) -> datetime:
    return start_of(access, day + timedelta(days=1))
