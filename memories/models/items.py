from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.models.vaults import Space, VaultRecord


class Item(VaultRecord):
    space = models.ForeignKey(Space, models.CASCADE, related_name="items", db_index=False)
    namespace = ArrayField(models.TextField())
    key = models.CharField(max_length=255)
    value = models.JSONField()
    # Paths into the value whose text is searchable: null for all of it, empty for none.
    indexed_paths = ArrayField(models.TextField(), null=True)
    ttl_minutes = models.FloatField(null=True)
    expires_at = models.DateTimeField(null=True)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["space", "namespace", "key"], name="one_item_a_key")]
        indexes = [models.Index(fields=["expires_at"], condition=~Q(expires_at=None), name="expiring_items")]
