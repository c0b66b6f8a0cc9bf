"""Install the project outside the checkout, from a wheel and from a git URL, and run the demo with each.

The dependencies are borrowed from this environment, since torch takes minutes to install. Run as root, it uses
the wheel as root and the git install as an ordinary user with empty caches; with --all, each install as both.
"""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from huggingface_hub.constants import HF_HOME

from extremism import paths
from tests.support import SMALL_ENCODER

CHECKOUT = Path(__file__).resolve().parents[1]
DEPENDENCIES = Path(str(distribution("click").locate_file("")))
PACKAGED = {"extremism": "extremism", "migrations": "extremism/migrations", "sql": "extremism/sql"}
AWKWARD = "Zoë Müller's études " + "of a rather long name " * 4 + "too"


def run(*command: Any, **options: Any) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build(folder: Path) -> Path:
    """Build through the sdist, from the tracked files alone, and check that the wheel holds exactly those."""
    tracked = [name for name in run("git", "ls-files", "-z", cwd=CHECKOUT).split("\0") if name]
    for name in tracked:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name)
    run(sys.executable, "-m", "build", "--quiet", "--no-isolation", folder)
    (wheel,) = folder.glob("dist/*.whl")
    parts = (name.partition("/") for name in tracked)
    expected = {f"{PACKAGED[top]}/{rest}" for top, _, rest in parts if top in PACKAGED}
    with zipfile.ZipFile(wheel) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    if found != expected:
        sys.exit(f"The wheel lacks {sorted(expected - found)} and has, unasked, {sorted(found - expected)}.")
    return wheel


def can(account: dict[str, Any], *command: Any) -> bool:
    try:
        return subprocess.run(command, capture_output=True, **account).returncode == 0
    except OSError:
        return False


def check(source: str, home: Path, account: dict[str, Any]) -> None:
    home.mkdir(parents=True)
    # Root's own Python and packages may be closed to other accounts.
    pythons = [os.path.realpath(sys.executable), f"/usr/bin/python3.{sys.version_info.minor}"]
    python = next((python for python in pythons if can(account, python, "-V")), None)
    if not python:
        sys.exit(f"An ordinary user can run none of {pythons}.")
    dependencies = DEPENDENCIES
    if not can(account, "ls", dependencies):
        dependencies = shutil.copytree(dependencies, home / "dependencies")
    run(python, "-m", "venv", "--without-pip", venv := home / "env")
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        venv / "bin/python",
        "install",
        "--quiet",
        "--no-deps",
        source,
    )
    # A folder named in a .pth file is searched, but its own .pth files, such as an editable install's, are not run.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(f"{dependencies}\n", encoding="utf-8")

    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("EXTREMISM_", "XDG_", "PYTHON"))
    }
    env |= {"HOME": str(home), "EXTREMISM_ENCODER": SMALL_ENCODER}
    if account:
        env.pop("HF_HOME", None)
        os.chown(home, account["user"], account["group"])
    else:
        env |= {"HF_HOME": HF_HOME, "XDG_CACHE_HOME": str(paths.cache().parent)}
    extremism, options = venv / "bin/extremism", {"env": env, "cwd": home, **account}
    try:
        run(extremism, "run", packages / "extremism/data/demo.jsonl", **options)
        run(extremism, "report", "-o", "report.html", **options)
        scored = run(
            extremism, "sql", "SELECT count(DISTINCT post_id) FROM post_scores", "--format", "csv", **options
        )
    finally:
        run(extremism, "db", "stop", **options)
    if scored.split()[-1] != "300":
        sys.exit(f"The demo's 300 posts were not all scored: {scored}")


def main() -> None:
    os.umask(0o022)
    accounts: dict[str, dict[str, Any]] = {"this user": {}}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        accounts = {"root": {}, "nobody": {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}}
    with tempfile.TemporaryDirectory() as name:
        (top := Path(name)).chmod(0o755)
        sources = {"wheel": str(build(top / "source")), "git": f"git+{CHECKOUT.as_uri()}"}
        users = list(accounts)
        pairs = [(kind, user) for kind in sources for user in users]
        for kind, user in pairs if "--all" in sys.argv else [pairs[0], pairs[-1]]:
            check(sources[kind], top / f"{kind}, {user}" / AWKWARD, accounts[user])
            print(f"The {kind} install works as {user}.")


if __name__ == "__main__":
    main()
