"""The wheel, with only its declared dependencies, does the main job from another folder."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.memoryhub.runtime.serving import Server, eventually

CHECKOUT = Path(__file__).parents[3]


def uv(*arguments):
    program = shutil.which("uv") or CHECKOUT / ".tools" / "uv"
    subprocess.run([program, "--quiet", *arguments], cwd=CHECKOUT, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    uv("build", "--wheel", "--out-dir", tmp_path)
    uv("export", "--frozen", "--no-hashes", "--no-emit-project", "--output-file", tmp_path / "locked.txt")
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    wheel = next(tmp_path.glob("*.whl"))
    uv("pip", "install", "--python", tmp_path / "venv", "--constraints", tmp_path / "locked.txt", wheel)

    class Installed(Server):
        program, folder = [tmp_path / "venv" / "bin" / "memoryhub"], tmp_path

    with Installed(tmp_path / "home") as installed:
        yield installed


def test_the_wheel_remembers(server):
    headers = {"Authorization": f"Bearer {server.key()}", "X-End-User": "ada"}
    with httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, timeout=60, trust_env=False) as api:

        def post(path, **body):
            return api.post(path, json=body).raise_for_status().json()

        post(f"/conversations/{post('/conversations')['id']}/replies", content="I'm allergic to peanuts.")
        api.post("/flush").raise_for_status()
        eventually(lambda: api.get("/memories").json()["items"])
        reply = post(
            f"/conversations/{post('/conversations')['id']}/replies", content="What am I allergic to?"
        )
        assert "peanuts" in reply["message"]["content"]

    result = server.run(
        "manage", "check", "--deploy", "--fail-level=WARNING", PUBLIC_URL="https://memory.example"
    )
    assert result.returncode == 0, result.stderr

    with httpx.Client(base_url=server.url, follow_redirects=True, timeout=60, trust_env=False) as browser:
        page = browser.get("/", headers={"Accept-Language": "zh-CN"}).raise_for_status().text
        assert "密码" in page
        assets = re.findall(r'"(/static/[^"]+)"', page)
        assert assets and [asset for asset in assets if browser.get(asset).is_error] == []
