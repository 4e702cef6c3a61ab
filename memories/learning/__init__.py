"""Learns from stored messages in the background: extracts, audits, summarises and distils."""
