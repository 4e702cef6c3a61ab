"""Implements the provider that is a chat model on a server."""
