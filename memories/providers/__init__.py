"""Talks to models: the connected or the local provider, and the embedders."""
