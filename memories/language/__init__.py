"""Defines pure operations on text, with no database and no model."""
