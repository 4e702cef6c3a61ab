from django.conf import settings
from django.db import models

from memories.models.vaults import Record


class Team(Record):
    name = models.CharField(max_length=80)


class Membership(Record):
    """Holds an invitation until it is accepted."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    is_manager = models.BooleanField(default=False)
    accepted_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership_a_team")]
