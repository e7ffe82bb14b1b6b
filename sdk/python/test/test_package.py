import shutil
import subprocess
import sys
from pathlib import Path

import httpx
from support import ONE_PER_USER, PATIENT, eventually, free_port, is_listening, running

ROOT = Path(__file__).parent.parent


def test_the_installed_wheel_limits_the_example(team, tmp_path):
    subprocess.run(["make", "-s", "-C", ROOT, "dist", f"DIST={tmp_path}", f"PYTHON={sys.executable}"], check=True)
    (wheel,) = tmp_path.glob("headgate-*.whl")
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "-t", site, wheel], check=True
    )
    assert (site / "headgate" / "py.typed").exists()
    shutil.copy(ROOT / "example.py", tmp_path)

    port = free_port()
    settings = {"PYTHONPATH": str(site), "HEADGATE_URL": team.url, "HEADGATE_KEY": team.key(ONE_PER_USER)}
    command = [sys.executable, "-m", "uvicorn", "example:app", "--port", str(port)]
    with running(command, cwd=tmp_path, env=settings), httpx.Client(timeout=PATIENT, trust_env=False) as caller:
        eventually(lambda: is_listening(port))

        def status(user):
            return caller.get(f"http://127.0.0.1:{port}/items/1", headers={"X-User": user}).status_code

        assert status("a") == 200
        # The example has the default time limit, so on a busy machine a check can fail open.
        eventually(lambda: status("a") == 429)
        assert status("b") == 200


def test_the_readme_runs(team, monkeypatch):
    monkeypatch.setenv("HEADGATE_URL", team.url)
    monkeypatch.setenv("HEADGATE_KEY", team.key(ONE_PER_USER))
    exec((ROOT / "README.md").read_text().split("```python")[1].split("```")[0], {})
