"""Holds what the pages of every app share."""
