"""python -m benchmarks NAME... --data PATH

A benchmark is a module of this package with a `run(data: Path) -> None` that prints Markdown. Each runs
with Django set up on a scratch instance: migrated, with embedded servers and no worker.
"""

import argparse
import os
import platform
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmarks.instance import scratch_instance

# A released command line keeps working.
_ALIASES = {"doors": "endpoint"}


def find_names() -> list[str]:
    # By their text: a module cannot be imported before Django is set up.
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [module.stem for module in modules if "\ndef run(data: Path)" in module.read_text("utf-8")]


def main() -> None:
    names = find_names()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="See docs/benchmarks.md.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of public data sets")
    parser.add_argument(
        "--provider",
        action="store_true",
        help="use the chat and embedding servers that the environment or .env names; default: local mode",
    )
    options = parser.parse_args()
    options.names = [_ALIASES.get(name, name) for name in options.names]
    if unknown := set(options.names) - set(names):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder; pass --data, as docs/benchmarks.md describes")
    if len(chosen := options.names or names) == 1:
        run_one(parser, chosen[0], options.data, provider=options.provider)
        return
    # A process each, so that one's vaults are not in another's database.
    for name in chosen:
        flags = ["--data", str(options.data), *["--provider"] * options.provider]
        if status := subprocess.run([sys.executable, "-m", "benchmarks", name, *flags]).returncode:
            sys.exit(status)


def run_one(parser: argparse.ArgumentParser, name: str, data: Path, *, provider: bool) -> None:
    print(
        f"## {name}\n\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n",
        flush=True,
    )
    started = time.monotonic()
    with scratch_instance(provider=provider):
        try:
            import_module(f"benchmarks.{name}").run(data)
        except FileNotFoundError as error:
            parser.exit(1, f"{name} needs {error.filename}, which is missing.\n")
    print(f"\n({time.monotonic() - started:.0f} s)\n", flush=True)


if __name__ == "__main__":
    main()
