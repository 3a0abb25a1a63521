"""docker/ and deploy/ are not run here. Validators read them, and each name in them must be the product's."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib import resources
from pathlib import Path

import jsonschema
import pytest
import typer.main
import yaml

from app.cli.main import cli
from app.server import create_app
from hipship.settings import Settings

ROOT = Path(__file__).parents[2]
DOCKERFILE, COMPOSE = ROOT / "docker/Dockerfile", ROOT / "docker/compose.yaml"
MANIFESTS = sorted(ROOT.glob("deploy/kubernetes/*.yaml"))
UNITS = sorted(ROOT.glob("deploy/systemd/*.service"))
PAGES = [ROOT / "docs/how-to/deploy.md", ROOT / "docs/how-to/operate.md"]
RESOURCES = [resource for path in MANIFESTS for resource in yaml.safe_load_all(path.read_text())]
PODS = [
    resource["spec"]["template"]["spec"] for resource in RESOURCES if "template" in resource.get("spec", {})
]


def text_of(*paths):
    return "\n".join(path.read_text() for path in paths)


def test_the_dockerfile_is_well_formed():
    text = re.sub(r"^#.*", "", DOCKERFILE.read_text(), flags=re.M).replace("\\\n", " ")
    stages = []
    for instruction, rest in (line.split(maxsplit=1) for line in text.splitlines() if line):
        if instruction == "FROM":
            parent, _, name = rest.split()
            assert parent in stages or ":" in parent
            stages.append(name)
        elif instruction == "RUN":
            subprocess.run(["sh", "-n", "-c", rest], check=True)
        elif instruction == "COPY":
            assert set(re.findall(r"--from=(\w+)", rest)) <= set(stages[:-1])
        elif instruction in ("CMD", "ENTRYPOINT", "HEALTHCHECK"):
            # Docker would hand anything else to a shell, which passes on no signal.
            assert json.loads(rest[rest.index("[") :])
        else:
            assert instruction in ("ENV", "EXPOSE", "USER", "WORKDIR")


def test_the_build_context_has_what_the_wheel_is_made_from():
    project = tomllib.loads(text_of(ROOT / "pyproject.toml"))
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {*wheel["packages"], *wheel["force-include"], project["project"]["readme"], "requirements.txt"}
    assert needed <= set(re.findall(r"^!(.*)", text_of(ROOT / ".dockerignore"), re.M))


def test_the_compose_file_fits_the_compose_schema():
    schema = resources.files("check_jsonschema") / "builtin_schemas/vendor/compose-spec.json"
    compose = yaml.safe_load(COMPOSE.read_text())
    jsonschema.validate(compose, json.loads(schema.read_text()))
    for name in ("app", "worker"):
        assert f" AS {compose['services'][name]['build']['target']}\n" in DOCKERFILE.read_text()


def test_the_manifests_fit_the_kubernetes_schemas():
    from kubernetes_validate import validate

    kinds = [validate(resource, "1.33", strict=True) for resource in RESOURCES]
    assert len(kinds) == 4


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")
def test_systemd_has_no_complaint_about_the_units(tmp_path):
    for unit in UNITS:  # It looks for the program too.
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/hipship", sys.prefix))
    command = ["systemd-analyze", "verify", "--recursive-errors=no", *tmp_path.iterdir()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert len(UNITS) == 2 and done.returncode == 0 and "hipship" not in done.stderr, done.stderr


def test_every_variable_is_a_setting():
    used = set(re.findall(r"HIPSHIP_([A-Z0-9_]+)", text_of(DOCKERFILE, COMPOSE, *MANIFESTS, *UNITS, *PAGES)))
    assert "DATABASE_URL" in used and {name.lower() for name in used} <= Settings.model_fields.keys()


def test_every_command_parses():
    commands = [json.loads(line) for line in re.findall(r"^CMD (.*)", DOCKERFILE.read_text(), re.M)]
    commands += [container["args"] for pod in PODS for container in pod["containers"]]
    commands += map(shlex.split, re.findall(r"^ExecStart=\S+ (.*)", text_of(*UNITS), re.M))
    commands += map(
        shlex.split, re.findall(r"^(?:.* exec \S+ (?:-- )?)?hipship ([^#\n]*)", text_of(*PAGES), re.M)
    )
    assert len(commands) > 6
    for words in commands:
        command = typer.main.get_command(cli)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("hipship", words)


def test_probes_ask_for_routes_and_the_port_that_exist():
    text = text_of(DOCKERFILE, *MANIFESTS)
    probed = set(re.findall(r"(?:path: |'GET', ')(/\w+)", text))
    assert probed == {"/healthz", "/readyz"} <= create_app(Settings()).openapi()["paths"].keys()
    assert set(re.findall(r"(?:EXPOSE|containerPort:|'127.0.0.1',) (\d+)", text)) == {str(Settings().port)}


def test_nothing_runs_as_root_and_the_images_have_the_tools_of_setup():
    stages = dict(re.findall(r"^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", DOCKERFILE.read_text(), re.M | re.S))
    users = {re.search(r"^USER (\d+)", stages[name], re.M)[1] for name in ("app", "worker")}
    assert users == {str(pod["securityContext"]["runAsUser"]) for pod in PODS} == {"10001"}
    tools = re.search(r"readonly TOOLS=\((.*?)\)", text_of(ROOT / "scripts/setup.sh"), re.S)[1]
    assert {tool.partition(":")[2] for tool in tools.split()} <= set(
        (stages["worker"] + stages["app"]).split()
    )
