from uuid import UUID

from django.db.models import Count, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_POST, require_safe

from memories.models import Membership
from memories.vaults import teams
from memories.vaults.access import Access, find
from memories.web.decorators import owner_view
from memories.web.shortcuts import go_to, toast, user_of


@require_safe
@owner_view
def list_teams(request: HttpRequest, access: Access) -> HttpResponse:
    members = Membership.objects.select_related("user").order_by("-is_manager", "accepted_at", "created_at")
    with_members = Prefetch("team__memberships", members, to_attr="members")
    mine = teams.memberships(user_of(request)).prefetch_related(with_members).order_by("created_at")
    shared = access.memories().active().filter(team__in=access.team_ids)
    counts = dict(shared.values_list("team").annotate(count=Count("*")))
    context = {
        "invitations": [each for each in mine if not each.accepted_at],
        "joined": [(each, counts.get(each.team_id, 0)) for each in mine if each.accepted_at],
    }
    return render(request, "memories/teams.html", context)


@require_POST
@owner_view
def create(request: HttpRequest, access: Access) -> HttpResponse:
    teams.create_team(user_of(request), request.POST.get("name", ""))
    return _done(request, gettext("The team is ready. Invite someone by their username."))


@require_POST
@owner_view
def invite(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    teams.invite(
        user_of(request), find(teams.teams_of(user_of(request)), id), request.POST.get("username", "")
    )
    return _done(request, gettext("Invited. They will see it on their Teams page."))


@require_POST
@owner_view
def accept(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    teams.accept_invitation(find(teams.memberships(user_of(request)), id))
    return _done(request, gettext("You have joined the team."))


@require_POST
@owner_view
def leave(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    membership = find(teams.memberships(user_of(request)), id)
    teams.leave_team(membership)
    if membership.accepted_at is None:
        return _done(request, gettext("Invitation declined."))
    return _done(request, gettext("You have left the team. What you shared with it is private again."))


@require_POST
@owner_view
def remove(request: HttpRequest, access: Access, id: UUID) -> HttpResponse:
    teams.remove_member(user_of(request), find(Membership.objects.filter(team__in=access.team_ids), id))
    return _done(request, gettext("Removed from the team."))


def _done(request: HttpRequest, news: str) -> HttpResponse:
    toast(request, news)
    return go_to(request, reverse("teams"))
