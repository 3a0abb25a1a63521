"""The GitHub Action and the pre-commit hook: held to their schemas, and run."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml
from pre_commit.clientlib import load_config, load_manifest

from tests.support.clones import OLD, commit, git, library, stage

TOP = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ACTION = yaml.safe_load((TOP / "action.yml").read_text())
GUIDE = (TOP / "docs/how-to/pull-requests.md").read_text()
WORKFLOW, HOOK_CONFIG = re.findall(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)
NAMED = {"CHANGELOG.md": "## Unreleased\n\n* Removed `lib/old.hpp`.\n"}


def test_the_action_and_the_guides_workflow_fit_githubs_schemas(tmp_path):
    (tmp_path / "workflow.yml").write_text(WORKFLOW)
    for schema, file in (("actions", TOP / "action.yml"), ("workflows", tmp_path / "workflow.yml")):
        command = [BIN / "check-jsonschema", "--builtin-schema", f"vendor.github-{schema}", file]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    assert yaml.safe_load(WORKFLOW)["jobs"]["hipship"]["steps"][-1]["with"].keys() <= ACTION["inputs"].keys()


def test_no_value_is_pasted_into_a_script():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)


@pytest.fixture
def github():
    """The comments of pull request 7 in o/r, on loopback."""
    state = SimpleNamespace(comments=[], may_write=True)

    class Api(BaseHTTPRequestHandler):
        def answer(self):
            address = urlsplit(self.path)
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            route = f"{self.command} {address.path.removeprefix('/repos/o/r/issues/')}"
            status, data = 200, {}
            if self.headers["Authorization"] != "Bearer secret" or (body and not state.may_write):
                status = 403
            elif route == "GET 7/comments":
                page, size = (int(parse_qs(address.query)[key][0]) for key in ("page", "per_page"))
                data = state.comments[(page - 1) * size : page * size]
            elif route == "POST 7/comments":
                state.comments.append({"id": len(state.comments) + 1, "user": {"type": "Bot"}, **body})
            else:
                state.comments[int(route.removeprefix("PATCH comments/")) - 1].update(body)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(data).encode())

        do_GET = do_POST = do_PATCH = answer

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


def run_action(repo, github, clone_options=(), **inputs):
    """Checks out the merge of `topic` into `main`, and runs each shell step as a runner does."""
    temp = repo.parent / f"run{len(list(repo.parent.iterdir()))}"
    temp.mkdir()
    git(repo, "switch", "--force-create", "merged", "main")
    git(repo, "merge", "--no-ff", "topic")
    git(temp, "clone", *clone_options, repo.as_uri(), "work")
    git(repo, "switch", "topic")
    git(temp / "work", "switch", "--detach")
    given = {name: each["default"] for name, each in ACTION["inputs"].items()}
    given |= {"command": str(BIN / "hipship")} | {name.replace("_", "-"): v for name, v in inputs.items()}
    context = {"github.base_ref": "main", "github.token": "secret", "github.event.pull_request.number": "7"}

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)

    def holds(condition):
        tests = (re.fullmatch(r"(\S+) ([=!])= '(.*)'", test).groups() for test in condition.split(" && "))
        return all((context.get(name, "") == value) == (sign == "=") for name, sign, value in tests)

    context |= {f"inputs.{name}": expand(value) for name, value in given.items()}
    run = SimpleNamespace(status=0, log="", used={}, context=context, work=temp / "work")
    (temp / "summary").touch()
    for step in ACTION["runs"]["steps"]:
        if run.status or ("if" in step and not holds(step["if"])):
            continue
        if "uses" in step:
            run.used = {name: expand(value) for name, value in step["with"].items()}
            continue
        (temp / "output").write_text("")
        runner = {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "RUNNER_TEMP": str(temp),
            "GITHUB_ACTION_PATH": str(TOP),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "GITHUB_API_URL": github.url,
            "GITHUB_REPOSITORY": "o/r",
            "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', '')}",
        }
        done = subprocess.run(
            [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=run.work / expand(step.get("working-directory", ".")),
            env=os.environ | runner | {name: expand(value) for name, value in step.get("env", {}).items()},
            capture_output=True,
            text=True,
        )
        run.status, run.log = done.returncode, run.log + done.stdout + done.stderr
        for line in (temp / "output").read_text().splitlines():
            name, _, value = line.partition("=")
            context[f"steps.{step['id']}.outputs.{name}"] = value
    run.summary = (temp / "summary").read_text()
    run.verdict = expand(ACTION["outputs"]["verdict"]["value"])
    return run


@pytest.fixture
def repo(tmp_path):
    repo = library(tmp_path / "repo")
    commit(repo, {OLD: None, "venv.py": "raise SystemExit('imported from the checkout')"})
    return repo


@pytest.mark.slow
def test_the_action_fails_comments_and_then_passes(repo, github):
    imitation = {"user": {"type": "User"}, "body": "<!-- hipship pr -->"}
    github.comments += [{"id": number, **imitation} for number in range(1, 121)]
    run = run_action(repo, github, comment="true", upload_sarif="true", include_roots="include\n\n")
    assert (run.status, run.verdict) == (1, "fail"), run.log
    assert "Removed `lib/old.hpp`" in run.summary and run.summary in github.comments[120]["body"]
    assert json.loads(Path(run.used["sarif_file"]).read_text())["runs"][0]["results"]
    commit(repo, NAMED)
    run = run_action(repo, github, comment="true")
    assert (run.status, run.verdict, run.used) == (0, "pass", {}), run.log
    assert len(github.comments) == 121 and "hipship: pass" in github.comments[120]["body"]
    github.may_write = False
    run = run_action(repo, github, comment="true")
    assert run.status == 0 and "::warning::hipship could not comment" in run.log


@pytest.mark.slow
def test_the_action_takes_the_bases_settings(repo, github):
    waiver = '[[waivers]]\nfinding = "*"\nbaseline = "main"\nreason = "Mine."\nauthor = "Me"\n'
    commit(repo, {"hipship.toml": waiver})
    assert run_action(repo, github).verdict == "fail"
    assert run_action(repo, github, settings="head", comment="true").verdict == "pass"
    assert not github.comments
    assert "must be base or head" in run_action(repo, github, settings="mine").log


def test_the_actions_summary_says_how_to_deepen_a_shallow_checkout(repo, github):
    run = run_action(repo, github, ["--depth=1"], upload_sarif="true")
    assert (run.status, run.verdict, run.used) == (1, "error", {})
    assert "fetch-depth: 0" in run.summary


def test_the_actions_inputs_stay_text(repo, github):
    text = '"; touch ran; $(touch ran) `touch ran` #'
    run = run_action(repo, github, base=text, changelog=text, include_roots=text)
    assert run.verdict == "error" and text in run.summary
    assert not (run.work / "ran").exists()


@pytest.mark.slow
def test_the_action_installs_hipship(repo, github):
    run = run_action(repo, github, command="")
    assert run.verdict == "fail", run.log


def test_the_hook_and_the_guides_config_fit_pre_commits_schemas(tmp_path):
    (tmp_path / "config.yaml").write_text(HOOK_CONFIG)
    (hook,) = load_manifest(TOP / ".pre-commit-hooks.yaml")
    assert load_config(tmp_path / "config.yaml")["repos"][0]["hooks"][0]["id"] == hook["id"]


@pytest.mark.slow
def test_the_hook_refuses_a_commit_until_the_changelog_is_staged(tmp_path, monkeypatch):
    # As shipped, except that it runs the hipship under test and installs no other.
    (hook,) = yaml.safe_load((TOP / ".pre-commit-hooks.yaml").read_text())
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    repo = library(tmp_path / "repo", {".pre-commit-config.yaml": yaml.dump(config)})
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo, check=True)
    (repo / OLD).unlink()
    refused = git(repo, "commit", "--all", "-m", "Remove", check=False)
    assert refused.returncode == 1 and "Removed `lib/old.hpp`" in refused.stderr
    stage(repo, NAMED)
    assert git(repo, "commit", "-m", "Remove", check=False).returncode == 0
