"""Stores messages, and adds, edits and supersedes memories."""
