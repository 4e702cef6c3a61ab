"""Serves the staff console. It shows counts, times, states, usernames and services' names, and nothing a person wrote.

That rules out titles, the names of spaces, entities, files and personal apps, and end users' ids.
`grants` is the only way past this, for superusers too.
"""
