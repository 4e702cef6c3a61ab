import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]*\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, as in Debian 12, mismatches those, and a newer one hides it. Use (?>...)."""
    packages = ("memoryhub", "privacy", "chat", "memories")
    files = [
        path for name in packages for path in (ROOT / name).rglob("*") if path.suffix in (".py", ".toml")
    ]

    assert files and POSSESSIVE_GROUP.search("(?:ab){2,}+")
    assert [path.name for path in files if POSSESSIVE_GROUP.search(path.read_text())] == []
