"""Implements the provider that runs in process, on a small trained model."""
