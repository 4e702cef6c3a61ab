"""Serves the REST routes that take a vault out, bring one in, or erase it."""
