from concurrent.futures import ThreadPoolExecutor

import pytest

from app.api.project_schemas import NewBuild, NewProject
from hipship.service.idempotency import IdempotencyKey
from tests.support.service import header_package


@pytest.mark.parametrize("kind", ["project", "build", "upload", "audit", "waiver"])
def test_a_request_sent_many_times_at_once_takes_effect_once(api_service, project, tmp_path, kind):
    api, home = api_service.api, f"/projects/{project}"
    api.patch(home, json={"source": str(tmp_path), "toolchain": "absent"}).raise_for_status()
    packages = [header_package(tmp_path / name, name).read_bytes() for name in ("a.h", "b.h")]
    base = api_service.upload(project, tmp_path / "a.h/lib-1.0.tar.gz")["id"]
    pair, waiver = {"old": base, "new": base}, {"baseline": base, "reason": "agreed"}
    path, listing, same, other = {
        "project": ("/projects", "/projects", *({"json": {"name": f"{project}-{n}"}} for n in "ab")),
        "build": (f"{home}/builds", f"{home}/builds", *({"json": {"label": n}} for n in "ab")),
        "upload": (
            f"{home}/uploads",
            f"{home}/builds",
            *({"data": {"label": "2"}, "files": {"files": ("lib.tar.gz", data)}} for data in packages),
        ),
        "audit": (
            "/audits",
            f"/audits?project={project}",
            {"json": pair},
            {"json": pair | {"depth": "static"}},
        ),
        "waiver": (f"{home}/waivers", f"{home}/waivers", *({"json": waiver | {"finding": n}} for n in "ab")),
    }[kind]
    key, before = {"Idempotency-Key": project}, len(api.get(listing).json())

    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: api.post(path, headers=key, **same), range(4)))
    assert [answer.status_code for answer in answers] == [201] * 4
    assert len({answer.headers["location"] for answer in answers}) == 1
    refused = api.post(path, headers=key, **other)
    assert refused.status_code == 422 and "different request" in refused.text
    assert len(api.get(listing).json()) == before + 1

    assert api.post(path, headers={"Idempotency-Key": f"{project} again"}, **other).status_code == 201
    assert len(api.get(listing).json()) == before + 2
    for build in api_service.get("/builds", project=project, status="queued"):
        api_service.post(f"/builds/{build['id']}/cancel")


def fingerprint(body):
    return IdempotencyKey("", "").for_request(body).fingerprint[:16]


def test_a_key_that_an_earlier_release_stored_still_fits_its_request():
    assert fingerprint(NewProject(name="lib")) == "ce03d434c579eed0"
    assert fingerprint(NewBuild(ref="v1")) == fingerprint(NewBuild(ref="v1", env={})) == "7e35dbb576a1e8ae"


def test_what_a_build_chooses_is_part_of_its_request():
    choices = [{}, {"version": "1"}, {"package_release": "1"}, {"env": {"A": "1"}}, {"env": {"A": "2"}}]
    assert len({fingerprint(NewBuild(**chosen)) for chosen in choices}) == len(choices)
    assert fingerprint(NewProject(name="lib", vendor="Example")) != fingerprint(NewProject(name="lib"))
