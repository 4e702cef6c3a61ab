"""Fetches the uv that uv.lock names. The Makefile runs this on a bare Python, which may lack even pip."""

import hashlib
import io
import platform
import sys
import tomllib
import urllib.request
import zipfile
from pathlib import Path


def find_wheel(lock: Path) -> dict[str, str]:
    packages = tomllib.loads(lock.read_text())["package"]
    wheels: list[dict[str, str]] = next(package for package in packages if package["name"] == "uv")["wheels"]
    system = {"Linux": "manylinux", "Darwin": "macosx"}.get(platform.system())
    for wheel in wheels:
        name = wheel["url"].rpartition("/")[2]
        if system and system in name and f"_{platform.machine()}." in name:
            return wheel
    sys.exit(
        f"No uv is locked for {platform.system()} {platform.machine()}. Install uv, then run make again."
    )


def fetch_uv(wheel: dict[str, str], target: Path) -> None:
    with urllib.request.urlopen(wheel["url"], timeout=60) as response:
        content = response.read()
    if f"sha256:{hashlib.sha256(content).hexdigest()}" != wheel["hash"]:
        sys.exit("The download of uv does not match its hash in uv.lock. Run make again.")
    archive = zipfile.ZipFile(io.BytesIO(content))
    target.parent.mkdir(exist_ok=True)
    target.with_name(".gitignore").write_text("*\n")
    draft = target.with_suffix(".partial")
    draft.write_bytes(archive.read(next(name for name in archive.namelist() if name.endswith("/scripts/uv"))))
    draft.chmod(0o755)
    draft.rename(target)


if __name__ == "__main__":
    print("Fetching uv, which installs the locked dependencies...", file=sys.stderr)
    try:
        fetch_uv(find_wheel(Path("uv.lock")), Path(sys.argv[1]))
    except OSError as error:
        sys.exit(f"Cannot fetch uv: {error}. Check the network, or install uv and run make again.")
