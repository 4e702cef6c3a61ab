"""Indexes records, searches them, and builds the context for a prompt."""
