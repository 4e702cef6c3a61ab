"""Serves sign-in, sign-up and the account page."""
