"""The forms of a project, filled and sent by a browser that runs no scripts."""

import pytest

from hipship.policy import Policy
from hipship.recipe import DependencyRules
from hipship.service import events, projects, watches
from hipship.service.projects import CompileSettings, ProjectSettings
from hipship.store.database import open_store
from tests.support.service import header_package, running_service

MARKUP = '"><img src=x onerror=alert(1)>'
SOURCE = "https://me:secret-1@git.invalid/lib.git"
# What is typed into each field, and what the project then holds. None of them is a default.
EVERY_KEY = {
    "source": (SOURCE, SOURCE),
    "depth": ("static", "static"),
    "ref": ("v2.1", "v2.1"),
    "refs": ("release/*\nv*", ["release/*", "v*"]),
    "subfolder": ("lib", "lib"),
    "patches": ("/p/b.patch\n/p/a.patch", ["/p/b.patch", "/p/a.patch"]),
    "env": ("A=1=2\nB = https://me:secret-6@e.invalid/", {"A": "1=2", "B": "https://me:secret-6@e.invalid/"}),
    "build_root": ("/roots/el9.tar", "/roots/el9.tar"),
    "version": ("{tag}", "{tag}"),
    "release": ("66", "66"),
    "version_tags": ("rocm-*", "rocm-*"),
    "overridable": ("release\nenv.ROCM_*", ["release", "env.ROCM_*"]),
    "license": ("MIT", "MIT"),
    "vendor": (MARKUP, MARKUP),
    "maintainer": ("Team <team@example.com>", "Team <team@example.com>"),
    "dependencies.rpm.add": ("rocm-core >= 6.2\nbash", ["rocm-core >= 6.2", "bash"]),
    "dependencies.rpm.drop": ("libx*", ["libx*"]),
    "dependencies.rpm.rename": ("hip = hip-runtime-amd", {"hip": "hip-runtime-amd"}),
    "dependencies.deb.add": ("rocm-core", ["rocm-core"]),
    "dependencies.deb.drop": ("liby*", ["liby*"]),
    "dependencies.deb.rename": ("old=new", {"old": "new"}),
    "debug_packages": (True, True),
    "cmake_options": (" -DA=1 2\n\n-DB=https://me:secret-2@b.invalid/\n", ["-DA=1 2", "-DB=https://me:secret-2@b.invalid/"]),
    "preset": ("ci", "ci"),
    "toolchain": ("rocm6", "rocm6"),
    "hip_as_cxx": (True, True),
    "readable": ("/opt/my deps", ["/opt/my deps"]),
    "depends_on": ("base", ["base"]),
    "gpu_targets": ("gfx90a, gfx942:xnack-\ngfx1030", ["gfx90a", "gfx942:xnack-", "gfx1030"]),
    "empty_targets": ("refuse", "refuse"),
    "mixed_targets": (True, True),
    "build_targets": ("device\nutility", ["device", "utility"]),
    "prefix": ("/usr", "/usr"),
    "formats": ({"rpm": True, "deb": False, "tar": True}, ["rpm", "tar"]),
    "tests": ("quick", "quick"),
    "timeout_seconds": ("60", 60),
    "compile.standards": ("c++17\nc++20", ["c++17", "c++20"]),
    "compile.flags": ("none", []),
    "compile.defines": (f"A={MARKUP}", [f"A={MARKUP}"]),
    "compile.dependencies": ("https://c.invalid/a.rpm?secret-3", ["https://c.invalid/a.rpm?secret-3"]),
    "compile.prelude": ("hip/hip_runtime.h", "hip/hip_runtime.h"),
    "compile.headers": ("affected", "affected"),
    "policy.public": ("lib/api\nlib/*.h", ["lib/api", "lib/*.h"]),
    "policy.internal_names": ("none", []),
    "policy.replacements": ("a.h = b.h, c.h", {"a.h": ["b.h", "c.h"]}),
    "consumers": (f"{SOURCE} ref=v1 subfolder='my app'", [{"source": SOURCE, "ref": "v1", "subfolder": "my app"}]),
}  # fmt: skip


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("project-forms")
    with running_service(home, "--no-worker", allowed_hosts=["repo.invalid"]) as service:
        with open_store(service.settings) as service.store:
            yield service
        assert "Traceback" not in service.output()


@pytest.fixture(scope="module")
def page(service, browser):
    page = browser.new_page(java_script_enabled=False, base_url=service.url)
    page.goto("/")
    page.get_by_label("Access token").fill(service.tokens["admin"])
    page.get_by_role("button", name="Sign in").click()
    return page


def fill(page, values):
    while (closed := page.locator("details.settings:not([open]) > summary")).count():
        closed.first.click()
    for name, value in values.items():
        control = page.locator(f'[name="{name}"]')
        if isinstance(value, dict):
            fill(page, {f"{name}:{option}": ticked for option, ticked in value.items()})
        elif isinstance(value, bool):
            control.set_checked(value)
        elif page.locator(f'select[name="{name}"]').count():
            control.select_option(value)
        else:
            control.fill(value)


def send(page, values, path=None):
    if path:
        page.goto(path)
    fill(page, values)
    with page.expect_navigation() as sent:
        page.locator("main form .primary").click()
    return sent.value.status


def stored(service, name):
    project = projects.read_project(service.store, name)
    own = {f"compile.{key}": value for key, value in project.compile.items()}
    own |= {f"policy.{key}": value for key, value in (project.policy or {}).items()}
    recipe = project.recipe.model_dump(mode="json")
    for kind, rules in recipe.pop("dependencies").items():
        own |= {f"dependencies.{kind}.{key}": value for key, value in rules.items()}
    return recipe | {"depth": project.depth, "consumers": project.consumers} | own


def logged(service):
    with service.store.read() as session:
        return [event.summary for event in events.list_events(session, limit=500)]


def refused_at(page):
    """The field that is marked, and the reason, which is shown once."""
    (reason,) = page.get_by_role("alert").all_inner_texts()
    control = page.locator("[aria-invalid=true]")
    assert control.is_visible() and control.get_attribute("autofocus") == ""
    assert page.inner_text(f'[id="{control.get_attribute("aria-describedby").split()[0]}"]') == reason
    return control.get_attribute("name").partition(":")[0], reason


def test_an_empty_service_leads_to_the_form_and_a_name_is_enough(service, page):
    page.goto("/")
    assert "curl" not in page.inner_text("main")
    page.get_by_role("link", name="New project").click()
    assert send(page, {"name": "new"}) == 200
    assert page.url == f"{service.url}/projects/new" and "curl" not in page.inner_text("main")
    service.post("/projects", name="by-api")
    assert stored(service, "new") == stored(service, "by-api")


def test_the_form_sets_every_key_of_the_models(service, page):
    keys = {*ProjectSettings.model_fields, *(f"compile.{key}" for key in CompileSettings.model_fields)}
    keys |= {f"dependencies.{kind}.{key}" for kind in ("rpm", "deb") for key in DependencyRules.model_fields}
    keys |= {f"policy.{key}" for key in Policy.model_fields}
    assert EVERY_KEY.keys() == keys - {"compile", "policy", "dependencies"}
    service.post("/projects", name="base")
    typed, wanted = ({key: pair[side] for key, pair in EVERY_KEY.items()} for side in (0, 1))
    assert send(page, {"name": "created"} | typed, "/new-project") == 200
    assert stored(service, "created") == wanted
    page.get_by_role("heading", name="Recipe").click()
    shown = page.inner_text("#recipe")
    assert "B=https://***@e.invalid/" in shown and "hip=hip-runtime-amd" in shown and MARKUP in shown
    assert "secret-" not in page.content()

    service.post("/projects", name="edited")
    defaults = stored(service, "edited")
    assert send(page, typed, "/projects/edited/settings") == 200
    assert stored(service, "edited") == wanted

    emptied = {key: False if value is True else "" for key, value in typed.items()}
    emptied |= {"depth": "compile", "empty_targets": "stub", "formats": {"deb": True}, "refs": "*"}
    assert send(page, emptied, "/projects/edited/settings") == 200
    assert stored(service, "edited") == defaults


def test_saving_changes_only_what_was_edited_and_keeps_hidden_secrets(service, page):
    signed = [f"https://c.invalid/get?id=secret-{n}" for n in (3, 4)]
    options = ["-DA= padded ", "-DB=https://me:secret-2@b.invalid/"]
    settings = {"dependencies": signed, "flags": ["-Wall\n-x", "\x1b", ""], "defines": [], "prelude": "a\nb"}
    service.post(
        "/projects",
        name="kept",
        source=SOURCE,
        cmake_options=options,
        env={"PADDED": " 1 ", "INDEX": "https://me:secret-6@e.invalid/"},
        dependencies={"rpm": {"add": ["bash"]}, "deb": {"rename": {"old": "new"}}},
        formats=["tar", "rpm"],
        gpu_targets=[],
        refs=[],
        compile=settings,
        policy={"replacements": {"a.h": "b.h"}},
        consumers=[{"source": SOURCE, "subfolder": "it's"}],
    )
    before, log = stored(service, "kept"), logged(service)
    page.goto("/projects/kept/settings")
    assert "secret-" not in page.content()
    assert send(page, {}) == 200
    assert (stored(service, "kept"), logged(service)) == (before, log)

    page.goto("/projects/kept/settings")
    assert service.api.patch("/projects/kept", json={"prefix": "/usr"}).is_success  # By another admin.
    more = {"cmake_options": "-DC=3", "compile.dependencies": "/d.rpm", "dependencies.rpm.add": "zsh"}
    lines = more | {"env": "NEW=2"}
    typed = {key: f"{line}\n" + page.input_value(f'[name="{key}"]') for key, line in lines.items()}
    assert send(page, typed | {"toolchain": "no good"}) == 422
    assert send(page, {"toolchain": "default"}) == 200
    added = {key: [line, *before[key]] for key, line in more.items()}
    assert stored(service, "kept") == before | added | {"prefix": "/usr", "env": before["env"] | {"NEW": "2"}}

    for key, text in (
        ("source", "https://***@elsewhere.invalid/lib.git"),
        ("env", "INDEX=https://***@elsewhere.invalid/"),
        ("compile.dependencies", "https://c.invalid/get?***"),  # Which of the two?
    ):
        assert send(page, {key: text}, "/projects/kept/settings") == 422
        assert refused_at(page) == (
            key,
            f"{text!r} has *** in place of a hidden part. Type this address in full.",
        )


def test_a_refused_project_form_marks_the_field_and_keeps_the_rest(service, page):
    service.post("/projects", name="taken")
    log = logged(service)
    kept = {"name": "refused", "source": SOURCE, "compile.prelude": MARKUP, "depth": "files"}
    for key, wrong, words in (
        ("name", "taken", "exists already"),
        ("name", "a b", "not a valid project name"),
        ("source", "/no/such/folder", "neither a folder nor a git URL"),
        ("ref", "a..b", "not the name of a branch"),
        ("cmake_options", "-DA=1\nB", "-DNAME=VALUE"),
        ("env", "A=1\nB", "env: 'B' must have the form NAME=VALUE."),
        ("env", "HOME=/x", "env: HOME is set by hipship"),
        ("release", "1-2", "release: '1-2' is not valid for rpm and dpkg"),
        ("dependencies.deb.rename", "old=", "dependencies.deb.rename: "),
        ("gpu_targets", "gfx90z", "unknown GPU target"),
        ("formats", dict.fromkeys(("rpm", "deb", "tar"), False), "formats needs at least 1."),
        ("timeout_seconds", "0", "timeout_seconds must be 1 or more."),
        ("compile.standards", "c++", "unknown standard"),
        ("compile.defines", "1", "not a macro definition"),
    ):
        assert send(page, kept | {key: wrong}, "/new-project") in (409, 422)
        field, reason = refused_at(page)
        assert (field, words in reason) == (key, True), reason
        for name, value in (kept | {key: wrong}).items():
            if name == "formats":
                assert page.locator("fieldset :checked").count() == 0
            else:
                assert page.input_value(f'[name="{name}"]') == value
    assert logged(service) == log


def test_the_start_form_offers_what_the_recipe_lets_a_build_choose(service, page):
    def offered():
        page.goto("/projects/chosen/start")
        return [
            name for name in ("version", "package_release", "env") if page.locator(f"#field-{name}").count()
        ]

    service.post("/projects", name="chosen", source=SOURCE)
    assert offered() == []
    service.api.patch("/projects/chosen", json={"overridable": ["release", "env.ROCM_*"]}).raise_for_status()
    assert offered() == ["package_release", "env"]
    good = {"package_release": "66", "env": f"ROCM_A={MARKUP}\n\nROCM_B=https://me:secret-7@e.invalid/"}
    for key, wrong in (("package_release", "6-6"), ("env", "PATH=/x"), ("env", "ROCM_A")):
        assert send(page, good | {key: wrong}) == 422
        field, reason = refused_at(page)
        assert field == key and reason.startswith(f"{key}: ")
    assert send(page, good) == 200
    about = page.get_by_label("About this build").inner_text()
    assert f"ROCM_A={MARKUP}" in about and "ROCM_B=https://***@e.invalid/" in about
    assert "Chosen release number\n66" in about and "secret-" not in page.content()


def test_a_watch_is_added_polled_and_deleted(service, page):
    service.post("/projects", name="watched")
    page.goto("/projects/watched")
    page.get_by_role("link", name="Add a watch").click()
    good = {
        "repository": "dnf:https://me:secret-5@repo.invalid/el9#lib",
        "line": "nightly",
        "interval_seconds": "60",
    }
    for key, wrong in (
        ("repository", "dnf:https://other.invalid/el9#lib"),
        ("line", "no good"),
        ("interval_seconds", "0"),
    ):
        assert send(page, good | {key: wrong}) == 422
        assert refused_at(page)[0] == key
    assert send(page, good) == 200
    assert page.url.endswith("/projects/watched#watches") and "secret-5" not in page.content()
    watch, _ = watches.claim_due_watch(service.store)
    assert (watch.repository, watch.line, watch.interval_seconds) == (good["repository"], "nightly", 60)

    with page.expect_response("**/projects/watched"):
        page.get_by_role("button", name="Poll now").click()
    assert watches.claim_due_watch(service.store)[0].id == watch.id
    page.get_by_role("button", name="Delete the watch").click()
    page.get_by_text("None. A watch imports").wait_for()
    assert page.url.endswith("/projects/watched#watches")
    assert service.get("/projects/watched/watches") == []


@pytest.mark.parametrize("form", ["upload", "start"])
def test_a_form_offers_the_lines_and_says_when_it_starts_a_new_one(service, page, tmp_path, form):
    service.post("/projects", name=form, source=SOURCE)
    package = header_package(tmp_path, "a.h")

    def line_of_build(values):
        if form == "upload":
            page.get_by_label("Packages").set_input_files(package)
        assert send(page, {"label": "1.0"} | values) == 200
        page.goto(f"/projects/{form}/{form}")
        return service.get("/builds", project=form)[0]["line"]

    page.goto(f"/projects/{form}/{form}")
    assert "starts the project's first line" in page.inner_text("main")
    assert line_of_build({}) == "main"
    assert "starts a new line" not in page.inner_text("main")
    page.get_by_label("Release line").select_option(label="A new line…")
    assert "starts a new line. Its first build is compared with the project's highest" in page.inner_text(
        "main"
    )
    assert line_of_build({"line": "hotfix"}) == "hotfix"
    assert page.locator("#field-known_line option").all_inner_texts() == ["A new line…", "hotfix", "main"]
    assert page.input_value("#field-known_line") == "main"
    fill(page, {"known_line": "", "line": "abandoned"})
    assert line_of_build({"known_line": "hotfix"}) == "hotfix"


def test_a_refused_upload_keeps_its_files_and_survives_a_sign_out(service, browser, tmp_path):
    service.post("/projects", name="scripted")
    context = browser.new_context(base_url=service.url)
    page = context.new_page()

    def sign_in(tab):
        tab.get_by_label("Access token").fill(service.tokens["ci"])
        with tab.expect_navigation():
            tab.get_by_role("button", name="Sign in").click()

    page.goto("/projects/scripted/upload")
    sign_in(page)
    fill(page, {"label": "1.0", "line": "no good"})
    page.get_by_label("Packages").set_input_files(header_package(tmp_path, "a.h"))
    page.get_by_role("button", name="Upload").click()
    assert "not a valid release line" in page.inner_text("#field-line[aria-invalid=true]:focus + .error")

    fill(page, {"line": "good"})
    context.clear_cookies()
    page.get_by_role("button", name="Upload").click()
    with context.expect_page() as opened:
        page.get_by_role("link", name="Sign in, in a new tab").click()
    assert page.get_by_role("alert").inner_text().startswith("You are signed out. Nothing was done.")
    sign_in(opened.value)
    page.get_by_role("button", name="Upload").click()
    page.wait_for_url("**/builds/*")
    assert [build["line"] for build in service.get("/builds", project="scripted")] == ["good"]
