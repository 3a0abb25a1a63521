"""The OpenAPI document's examples, by schema name. A test holds each to its schema."""

from typing import Any

_AT = "2026-03-02T09:30:00Z"
_SHA256 = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
_PACKAGE = "mylib-devel-1.2.0-1.x86_64.rpm"
_SOURCE = "https://git.example.com/mylib.git"
_REPOSITORY = "dnf:https://example.com/el9#mylib,mylib-devel"
_SIDE = {"prefix": "/opt/rocm", "include_roots": ["/opt/rocm/include"]}

UPLOAD = {"label": "1.2.0", "line": "main", "release": "minor", "files": [f"The bytes of {_PACKAGE}"]}
REPORT: dict[str, Any] = {
    "schema": 1,
    "verdict": "fail",
    "reason": "1 break, and a patch release may have none.",
    "depth": "static",
    "old": {"label": "1.1.0", "packages": [], "files": 42, "headers": 40, **_SIDE},
    "new": {"label": "1.2.0", "packages": [], "files": 41, "headers": 39, **_SIDE},
    "checks": [{"id": "headers", "status": "ran", "reason": None, "required": True}],
    "findings": [
        {
            "id": "5d41402abc4b",
            "kind": "header-removed",
            "severity": "break",
            "subject": "mylib/print.hpp",
            "message": "Removed, with no replacement.",
            "remedy": "Restore it, or name it in the changelog of a minor release.",
            "caused_by": None,
            "details": {"fate": "gone", "replacements": []},
            "excuse": None,
        }
    ],
}

_TIMES = {"created_at": _AT, "started_at": _AT, "finished_at": _AT}
_JOB = {"status": "succeeded", "blocked": None, "progress": None, "error": None, "worker": "builder-1"}
_LATEST = {"id": 7, "line": "main", "label": "1.2.0", "status": "succeeded", "audit": 9, "verdict": "fail"}
_LATEST["standing"] = "fail"
_PROJECT: dict[str, Any] = {
    "name": "mylib",
    "source": _SOURCE,
    "ref": "main",
    "depth": "compile",
    "compile": {"standards": ["c++17"]},
    "policy": {"public": ["mylib"]},
    "consumers": [],
    "created_at": _AT,
}
_AUDIT = {
    "id": 9,
    "old": 6,
    "new": 7,
    "gates": True,
    "outdated": False,
    "replaced_by": None,
    "beside_gate": None,
    "depth": "static",
    "waiting": False,
    "verdict": "fail",
    "breaks": 1,
    "warnings": 0,
    **_JOB,
    **_TIMES,
}
_NEW_WAIVER = {"finding": "mylib/detail/*", "baseline": 6, "reason": "Never public", "expires": "2099-06-30"}
_NEW_TOKEN = {"name": "nightly", "role": "ci", "project": "mylib", "expires_at": "2099-01-01T00:00:00Z"}
_TOKEN = {**_NEW_TOKEN, "live": True, "created_at": _AT, "revoked_at": None}

EXAMPLES: dict[str, dict[str, Any]] = {
    "NewProject": {"name": "mylib", "source": _SOURCE, "ref": "main", "gpu_targets": ["gfx90a", "gfx1030"]},
    "ProjectChanges": {"depth": "static", "cmake_options": ["-DBUILD_EXAMPLES=OFF"]},
    "NewBuild": {
        "ref": "v1.2.0",
        "line": "main",
        "gpu_targets": ["gfx90a"],
        "release": "minor",
        "env": {"ROCM_LIBPATCH_VERSION": "60403"},
        "package_release": "66",
    },
    "NewAudit": {"old": 6, "new": 7, "depth": "static"},
    "NewGate": {"release": "minor", "changelog": "- Removed `mylib/print.hpp`."},
    "NewWaiver": _NEW_WAIVER,
    "NewWatch": {"repository": _REPOSITORY, "line": "upstream", "interval_seconds": 3600},
    "NewWebhook": {
        "name": "releases",
        "url": "https://hooks.example.com/hipship",
        "events": ["build.released"],
    },
    "NewToken": _NEW_TOKEN,
    "TokenName": {"name": "nightly"},
    "ProjectOut": _PROJECT,
    "ProjectSummary": {**_PROJECT, "latest": _LATEST},
    "ProjectDetail": {
        **_PROJECT,
        "latest": _LATEST,
        "lines": [{"name": "main", "baseline": 6, "pinned": None, "released": 6, "latest": _LATEST}],
    },
    "BuildOut": {
        **_LATEST,
        "project": "mylib",
        "origin": "built",
        "release": None,
        "artifacts": [
            {
                "name": _PACKAGE,
                "sha256": _SHA256,
                "url": f"https://hipship.example.com/api/v1/builds/7/artifacts/{_PACKAGE}",
                "size": 48213,
                "package": "mylib-devel",
                "version": "1.2.0-1",
                "file_count": 41,
            }
        ],
        "ref": "v1.2.0",
        "commit": "a94a8fe5ccb19ba61c4c0873d391e987982fbbd3",
        "gpu_targets": ["gfx90a"],
        "overrides": {"env": {"ROCM_LIBPATCH_VERSION": "60403"}, "version": None, "package_release": "66"},
        "toolchain": "clang 19.1.7",
        "seconds": 412.5,
        "pinned_at": None,
        "released_at": None,
        "released_by": None,
        "withdrawn_at": None,
        "withdrawn_by": None,
        "afresh_by": None,
        "retry_of": None,
        "pruned_at": None,
        **_JOB,
        **_TIMES,
    },
    "InstallCheck": {
        "format": "rpm",
        "status": "unresolved",
        "detail": None,
        "requirements": [
            {"package": "mylib", "needs": "rocm-core", "provider": None},
            {"package": "mylib-devel", "needs": "mylib = 1.2.0-1", "provider": "this build's mylib"},
        ],
    },
    "ReleaseState": {
        "released": False,
        "standing": "fail",
        "obstacle": "Its audit against 1.1.0 fails on 1 break. Releasing needs a passing gate.",
        "audit": 9,
        "can_audit_again": True,
        "breaks": [
            {"audit": 9, "against": 6}
            | {key: REPORT["findings"][0][key] for key in ("id", "kind", "subject", "message", "excuse")}
        ],
        "fingerprint": _SHA256[:32],
        "dependents": [{"project": "hiptensor", "build": 5, "label": "1.3.0"}],
    },
    "AuditOut": _AUDIT,
    "AuditDetail": {**_AUDIT, "report": REPORT},
    "WaiverOut": {
        **_NEW_WAIVER,
        "id": 3,
        "subject": None,
        "matched": 4,
        "used_by": [7],
        "author": "release-team",
        "state": "active",
        "created_at": _AT,
        "revoked_at": None,
        "revoked_by": None,
    },
    "EventOut": {
        "id": 58,
        "at": _AT,
        "actor": "release-team",
        "action": "build-released",
        "project": "mylib",
        "build": 6,
        "summary": "Released 1.1.0",
    },
    "TokenOut": _TOKEN,
    "CreatedToken": {**_TOKEN, "secret": "hipship_…"},
    "ServiceOut": {
        "version": "1.0.0",
        "max_upload_bytes": 16 << 30,
        "max_json_bytes": 1 << 20,
        "token": _TOKEN,
    },
    "Problem": {
        "type": "about:blank",
        "title": "Not Found",
        "status": 404,
        "detail": "There is no project named 'mylib'.",
    },
}
