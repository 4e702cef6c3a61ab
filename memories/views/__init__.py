"""Serves the dashboard's pages."""
