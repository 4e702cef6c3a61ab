"""Serves the REST routes over a vault's records. `memoryhub.api` mounts them and checks the key."""
