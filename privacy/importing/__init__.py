"""Brings a file in. The job first reads the whole upload into staged records, then stores them in batches.

- A file that cannot be read stores nothing, since storing starts only when reading has ended.
- A batch and the place that it reached are saved in one transaction, so a crash loses and repeats nothing.
- No text from the file reaches an `Import` row, a log or an exception.
"""

from privacy.importing.job import run_import
from privacy.importing.report import Report, describe_import
from privacy.importing.uploads import imports_in_reach, start_import

__all__ = ["Report", "describe_import", "imports_in_reach", "run_import", "start_import"]
