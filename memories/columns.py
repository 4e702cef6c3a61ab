"""Finds which columns can hold a person's words. Migrations keep those out of Postgres's planner statistics,
where sampled values would outlive their rows."""

from typing import Any

from django.db import models

_PLAIN = (
    models.UUIDField,
    models.DateField,
    models.IntegerField,
    models.FloatField,
    models.BooleanField,
    models.ForeignKey,
)


def content_columns(model: type[models.Model]) -> list[str]:
    fields = model._meta.concrete_fields
    return [str(field.column) for field in fields if not (isinstance(field, _PLAIN) or field.choices)]


def hide_from_statistics(apps: Any, schema_editor: Any) -> None:
    """Pass this to RunPython in every migration that adds a content column."""
    quote = schema_editor.quote_name
    for model in apps.get_models():
        if model._meta.app_label in ("memories", "privacy"):
            for column in content_columns(model):
                table = quote(model._meta.db_table)
                schema_editor.execute(f"ALTER TABLE {table} ALTER COLUMN {quote(column)} SET STATISTICS 0")
