"""No name is kept or shown, no connection leaves the machine, and no model's code is run."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from extremism import ExtremismError, Study, data
from extremism.cli import main
from extremism.store import schema
from tests.operations import tools
from tests.operations.tools import POSTS, dump, on_disk
from tests.support import SMALL_ENCODER, write_posts

NAME = "Quillfeather"


def named(post):
    """The post with its author's name in every place where a real file has one."""
    author = post["author"].replace("demo_user", NAME)
    return post | {
        "author": author,
        "forum": f"u_{author}" if post["id"].endswith("0") else post["forum"],
        "text": f"{post['text']} Thanks u/{author} and @{author}, see reddit.com/user/{author}.",
        "parent_author": author,
        "flair": f"{author}, regular",
    }


def test_no_real_name_is_in_a_dump_a_file_a_message_or_an_export(server, tmp_path):
    said = []

    def command(*arguments):
        env = {"EXTREMISM_HOME": str(server.home), "EXTREMISM_ENCODER": SMALL_ENCODER}
        result = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        said.append(result.output)

    posts = [named(post) for post in POSTS]
    path = write_posts(tmp_path / "posts.jsonl", [*posts, posts[0] | {"id": "x", "created_at": NAME}])
    path.write_text(path.read_text() + f'{{"author": "{NAME}_99", broken\n')
    theirs = write_posts(
        tmp_path / f"{NAME}_01.jsonl", [post for post in posts if post["author"] == f"{NAME}_01"]
    )
    out = tmp_path / "out"
    out.mkdir()

    command("ingest", path, "--dry-run")
    command("run", path, theirs, "--keep", "parent_author", "--keep", "flair")
    command(
        "compare",
        "--by",
        "forum",
        "old_country",
        "clean_break",
        "--author",
        f"{NAME}_01",
        "--author",
        f"{NAME}_52",
    )
    command("erase", "--author", f"{NAME}_02", "--author", f"{NAME}_unknown", "--yes")
    command("status")
    command("report", "-o", out / "report.html", "--examples")
    for view in schema.public_names()["views"]:
        command("export", view, "-o", out / f"{view}.csv", "--source-ids")
    command("db", "backup", tmp_path / "backup.zip")
    shutil.unpack_archive(tmp_path / "backup.zip", out)
    with pytest.raises(ExtremismError):  # The server must not log a mistyped query.
        Study(home=server.home).sql(f'SELECT * FROM posts WHERE author = "{NAME}_01"')

    dumped = dump(Study(home=server.home))
    assert POSTS[0]["text"] in dumped
    texts = {"dump": dumped, "messages": "".join(said)}
    texts |= {file.name: file.read_text(errors="replace") for file in out.rglob("*") if file.is_file()}
    assert {
        place: found[0] for place, text in texts.items() if (found := re.search(f"(?i).{{,40}}{NAME}", text))
    } == {}
    assert on_disk(server, NAME, NAME.lower()) == []


@tools.needs_root
@pytest.mark.parametrize("precision", ["auto", pytest.param("float32", marks=pytest.mark.slow)])
def test_with_warm_caches_commands_connect_only_to_their_database(demo, study, home, tmp_path, precision):
    if subprocess.run(["unshare", "--net", "strace", "-o", "/dev/null", "true"]).returncode:
        pytest.skip("needs strace, and the right to make a network namespace")
    commands = [
        ["run", data.DEMO, "--precision", precision],
        ["score", POSTS[0]["text"]],
        ["report", "-o", "r.html"],
    ]
    script = " && ".join(shlex.join([*tools.COMMAND, *map(str, command)]) for command in commands)
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
        "-s0",
        "-o",
        "trace",
    ]
    # Libraries stay quiet when they see one of these.
    quiet = ["CI", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY", "DO_NOT_TRACK"]
    env = dict.fromkeys(quiet) | {"EXTREMISM_STUDY": study.name}
    tools.run(home, script, command=["sh", "-c"], wrapper=["unshare", "--net", *trace], env=env, cwd=tmp_path)

    addresses = set(re.findall(r"\{sa_family=[^}]*\}", (tmp_path / "trace").read_text()))
    database = f'{{sa_family=AF_UNIX, sun_path="{study._server.sockets}/.s.PGSQL.{study._server.port}"}}'
    # The C library asks nscd, a local cache, who the user is.
    assert {address for address in addresses if "/nscd/" not in address} == {database}


@pytest.mark.parametrize("route", ["config", "modules"])
def test_code_that_ships_with_an_encoder_is_not_run(copy_study, tmp_path, route):
    (folder := tmp_path / "encoder").mkdir()
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Custom: pass\n")
    config = {
        "model_type": "custom",
        "auto_map": {"AutoConfig": "custom.Custom", "AutoModel": "custom.Custom"},
    }
    (folder / "config.json").write_text(json.dumps(config))
    if route == "modules":
        (folder / "modules.json").write_text(
            json.dumps([{"idx": 0, "name": "0", "path": "", "type": "custom.Custom"}])
        )

    with pytest.raises(ExtremismError, match="could not be loaded"):
        copy_study(encoder=str(folder)).run(data.DEMO)
    assert not (tmp_path / "ran").exists()
