"""`hipship submit`."""

import os
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.output import print_json, progress
from hipship.errors import HipshipError, InputError
from hipship.options import Release
from hipship.report.formats import Format, render_report, write_report
from hipship.text import decode_saved_text, printable

if TYPE_CHECKING:
    from hipship.findings import Report

_SERVICE, _BUILD, _WAIT, _OUTPUT = "The service", "The build", "Waiting", "Output"


def _option(panel: str, text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, **more)


def submit(
    project: Annotated[str, typer.Argument(help="The project's name in the service.")],
    packages: Annotated[
        list[Path] | None,
        typer.Argument(
            exists=True, dir_okay=False, help="Packages to upload. With none, the service builds."
        ),
    ] = None,
    url: Annotated[
        str | None, _option(_SERVICE, "Its address. Default: HIPSHIP_URL.", "URL", "--url")
    ] = None,
    token: Annotated[
        str | None,
        _option(
            _SERVICE, "Default: HIPSHIP_TOKEN, which other users cannot see in `ps`.", "TOKEN", "--token"
        ),
    ] = None,
    token_file: Annotated[
        Path | None, _option(_SERVICE, "Holds the token. Default: HIPSHIP_TOKEN_FILE.", "FILE")
    ] = None,
    retries: Annotated[int, _option(_SERVICE, "How often to repeat a request that fails.", "N", min=0)] = 8,
    idempotency_key: Annotated[
        str | None, _option(_SERVICE, "The same submission with the same key makes no second build.", "TEXT")
    ] = None,
    ref: Annotated[str | None, _option(_BUILD, "Branch, tag or commit. Default: the recipe's.")] = None,
    targets: Annotated[
        str | None, _option(_BUILD, "GPU targets, as 'gfx90a;gfx1030'. Default: the recipe's.", "LIST")
    ] = None,
    env: Annotated[
        list[str] | None,
        _option(_BUILD, "A variable that the recipe lets a build set. Repeats.", "NAME=VALUE"),
    ] = None,
    package_version: Annotated[
        str | None, _option(_BUILD, "The packages' version, if the recipe lets a build choose it.", "VERSION")
    ] = None,
    package_release: Annotated[
        str | None, _option(_BUILD, "Their release number, if the recipe lets a build choose it.", "NUMBER")
    ] = None,
    line: Annotated[str | None, _option(_BUILD, "The release line. Default: main.")] = None,
    label: Annotated[
        str | None, _option(_BUILD, "Its name in lists. Default: the ref, or the first package's name.")
    ] = None,
    release: Annotated[
        Release | None,
        _option(_BUILD, "A patch release may break nothing. Default: as the versions show, else patch."),
    ] = None,
    changelog: Annotated[
        Path | None, _option(_BUILD, "Excuses the breaks that it names in a minor or major release.", "FILE")
    ] = None,
    build_id: Annotated[
        int | None,
        _option(
            _WAIT,
            "Wait for this build. With --release or --changelog, audit it again.",
            "ID",
            "--build",
            min=1,
        ),
    ] = None,
    wait: Annotated[
        bool, _option(_WAIT, "With --no-wait, print the build's id and exit 0.", None, "--wait/--no-wait")
    ] = True,
    timeout: Annotated[
        int | None, _option(_WAIT, "Exit 2 after this long. The build goes on.", "SECONDS", min=1, max=10**8)
    ] = None,
    show_log: Annotated[bool, _option(_WAIT, "Show the build's log as it grows.", None, "--log")] = False,
    output: Annotated[Format, _option(_OUTPUT, "For standard output.", None, "--format")] = Format.TEXT,
    everything: Annotated[
        bool, _option(_OUTPUT, "List what is otherwise only counted.", None, "--all")
    ] = False,
    junit: Annotated[Path | None, _option(_OUTPUT, "Write JUnit XML too.", "FILE", dir_okay=False)] = None,
    sarif: Annotated[Path | None, _option(_OUTPUT, "Write SARIF too.", "FILE", dir_okay=False)] = None,
    markdown: Annotated[Path | None, _option(_OUTPUT, "Write Markdown too.", "FILE", dir_okay=False)] = None,
    source: Annotated[
        Path | None,
        _option(_OUTPUT, "The checkout, so that SARIF names its files.", "DIR", exists=True, file_okay=False),
    ] = None,
    download: Annotated[
        Path | None, _option(_OUTPUT, "Fetch the build's packages, and check them.", "DIR", file_okay=False)
    ] = None,
) -> None:
    """Upload packages to the service, or have it build, and wait for the gate. Exit 0: pass, 1: fail, 2: no verdict."""
    from uuid import uuid4

    from app.client import downloading, submitting, waiting
    from app.client.connection import Connection
    from hipship.changelog.sections import read_changelog
    from hipship.recipe.overrides import parse_variables

    asked = {Format.JUNIT: junit, Format.SARIF: sarif, Format.MARKDOWN: markdown}
    files = {kind: path for kind, path in asked.items() if path}
    given = {"ref": ref, "gpu_targets": targets, "line": line, "label": label, "release": release}
    given |= {"version": package_version, "package_release": package_release}
    choices: dict[str, Any] = {name: str(value) for name, value in given.items() if value is not None}
    if build_id and (packages or env or choices.keys() - {"release"} or idempotency_key):
        raise InputError(
            "--build waits for a build that exists, and takes no packages or choices for a new one. "
            "It takes --release and --changelog."
        )
    if packages and (ref is not None or targets is not None):
        raise InputError("--ref and --targets are for a build from source, and packages were given.")
    if packages and (env or package_version is not None or package_release is not None):
        raise InputError(
            "--env, --package-version and --package-release are for a build from source, and packages were given."
        )
    if not wait and (files or download or show_log):
        raise InputError("--no-wait has no report, log or packages to give. Get them later, with --build.")
    if len({path.resolve() for path in files.values()}) < len(files):
        raise InputError("Each of --junit, --sarif and --markdown needs a file of its own.")
    _check_sendable([project, *choices.values(), *(env or ())], packages or [], idempotency_key)
    if env:
        choices["env"] = parse_variables(env)
    if changelog:
        choices["changelog"] = read_changelog(changelog).text
    if not (url := url or os.environ.get("HIPSHIP_URL")):
        raise InputError("Give the service's address, as --url or HIPSHIP_URL.")
    secret, key = _find_token(token, token_file), idempotency_key or str(uuid4())

    def save(report: "Report") -> None:
        _write_files(report, files, everything, source)

    # At once: a path that cannot be written shows before the build, and a killed job leaves no earlier pass.
    stopped = waiting.without_verdict(
        label or project, "submit", "hipship submit was stopped before it had a verdict."
    )
    rewritable = {kind: path for kind, path in files.items() if path.is_file() or not path.exists()}
    _write_files(stopped, rewritable, everything, source)
    if download:
        download.mkdir(parents=True, exist_ok=True)
    with (
        progress() as say,
        closing(Connection(url, secret, retries=retries, seconds=timeout, say=say)) as connection,
    ):
        build = None
        try:
            if build_id:
                found = connection.get(f"/builds/{build_id}")
                if found.get("project") != project:
                    raise InputError(f"Build {build_id} is not of the project {project!r}.")
                build = submitting.attach(connection, build_id, choices) if choices else found
            elif packages:
                fields = {"label": packages[0].name[:200]} | choices
                build = submitting.upload_packages(connection, project, packages, fields, key)
            else:
                build = submitting.start_build(connection, project, choices, key)
            connection.show(f"Build {build['id']} of {project}: {connection.url}/builds/{build['id']}")
            if not wait:
                print_json(build if output is Format.JSON else build["id"])
                return
            build, report, audit_id, obstacle = waiting.wait_for_gate(
                connection, build["id"], show_log=show_log
            )
        except HipshipError as error:
            resume = f" To wait again: hipship submit {project} --build {build['id']}" if build else ""
            save(waiting.without_verdict(label or project, "submit", f"{error}{resume}"))
            raise HipshipError(f"{error}{resume}") from error
        save(report)
        connection.show("")
        write_report(report, output, everything, source)
        sys.stdout.flush()
        if download:
            downloading.download_packages(connection, build, download)
        if obstacle:
            connection.show(f"Build {build['id']} cannot be released. {obstacle}")
        page = f"audits/{audit_id}" if audit_id else f"builds/{build['id']}"
        connection.show(f"Verdict {report.verdict}: {connection.url}/{page}")
    raise typer.Exit(report.verdict.exit_status)


def _find_token(token: str | None, token_file: Path | None) -> str | None:
    """Flags before variables. None will do for waiting on a public service."""
    if not (token or token_file):
        token, named = os.environ.get("HIPSHIP_TOKEN"), os.environ.get("HIPSHIP_TOKEN_FILE")
        token_file = Path(named) if named else None
    if not token and token_file:
        try:
            token = decode_saved_text(token_file.read_bytes())
        except OSError as error:  # Without its path, which may be the token itself, given by mistake.
            raise InputError(f"The token file cannot be read: {error.strerror}.") from None
    return token and token.strip()


def _check_sendable(texts: list[str], packages: list[Path], key: str | None) -> None:
    for text in (*texts, *(package.name for package in packages)):
        if not text.isprintable():
            raise InputError(f"'{printable(text)}' has a control character, or is not UTF-8.")
    if texts[0] in ("", ".", "..") or "/" in texts[0]:
        raise InputError(f"{texts[0]!r} is no project's name. The project comes first, then the packages.")
    for package in packages:
        if not package.is_file():  # A pipe has no size, and cannot be sent a second time.
            raise InputError(f"{package} is not a regular file.")
    if key is not None and not (key.isascii() and key.isprintable() and key == key.strip() != ""):
        raise InputError("--idempotency-key must be printable ASCII, with no space at either end.")


def _write_files(
    report: "Report", files: Mapping[Format, Path], everything: bool, source: Path | None
) -> None:
    for kind, path in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(render_report(report, kind, everything, source).encode())
