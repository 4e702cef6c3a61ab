import os
import shutil
import subprocess
import sys
from pathlib import Path

import polib
import pytest

ROOT = Path(__file__).parent.parent
CATALOGUE = Path("locale/zh_Hans/LC_MESSAGES/django.po")


def entries(catalogue):
    return {
        (each.msgctxt, each.msgid): each.msgstr or each.msgstr_plural.get(0)
        for each in catalogue
        if not each.obsolete
    }


def test_the_compiled_catalogue_is_the_source_and_has_no_gap():
    source = polib.pofile(ROOT / CATALOGUE)

    assert [entry.msgid for entry in source if not entry.translated()] == []
    assert entries(polib.mofile(ROOT / CATALOGUE.with_suffix(".mo"))) == entries(source)


@pytest.mark.skipif(not shutil.which("xgettext"), reason="GNU gettext is not installed")
def test_every_string_in_the_code_is_in_the_catalogue(tmp_path):
    for folder in ("memoryhub", "privacy", "chat", "memories", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "locale").mkdir()
    subprocess.run(
        [sys.executable, "-I", "-m", "django", "makemessages", "-l", "zh_Hans"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"]},
        check=True,
    )

    assert (
        entries(polib.pofile(tmp_path / CATALOGUE)).keys() == entries(polib.pofile(ROOT / CATALOGUE)).keys()
    )
