"""The REST routes that take a vault out, bring one in, or erase it."""
