"""Exports a vault as a file. Every format is written a page of rows at a time, so memory stays flat."""

from privacy.exporting.files import FORMATS, ExportFile, export_vault
from privacy.exporting.response import download

__all__ = ["FORMATS", "ExportFile", "download", "export_vault"]
