"""History: each build's figures, runs of builds that ship a header, removals and kernels. Indexes for lists."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from hipship.store.shipped import FileList, can_be_indexed, shipped_by

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _index_lists()
    figures = _create(
        "build_figures",
        ["build_id"],
        _reference("build_id", "build"),
        _reference("project_id", "project"),
        sa.Column("line", sa.String(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        _reference("previous_id", "build", nullable=True),
        sa.Column("headers", sa.Integer(), nullable=False),
        sa.Column("package_bytes", sa.BigInteger(), nullable=False),
    )
    _index("build_figures", "project_id", "line", "build_id")
    runs = _create(
        "header_run",
        ["project_id", "header", "first_id"],
        _reference("project_id", "project"),
        sa.Column("header", sa.String(), nullable=False),
        _reference("first_id", "build"),
        sa.Column("line", sa.String(), nullable=False),
        _reference("dropped_id", "build", nullable=True),
    )
    _index("header_run", "project_id", "line", "dropped_id")
    removals = _create(
        "header_removal",
        ["audit_id", "header"],
        _reference("audit_id", "audit"),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("header", "finding", "fate")),
        sa.Column("replacements", sa.JSON(), nullable=False),
    )
    _create(
        "kernel_tally",
        ["audit_id", "target"],
        _reference("audit_id", "audit"),
        sa.Column("target", sa.String(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("compared", "changed")),
    )
    _create(
        "kernel_row",
        ["audit_id", "rank"],
        _reference("audit_id", "audit"),
        sa.Column("rank", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("kernel", "target")),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("old", "new")),
    )
    _backfill_builds(figures, runs)
    _backfill_audits(figures, removals)


def _reference(name: str, table: str, *, nullable: bool = False) -> sa.Column[int]:
    return sa.Column(name, sa.Integer(), sa.ForeignKey(f"{table}.id"), nullable=nullable)


def _create(name: str, key: list[str], *columns: sa.Column[Any]) -> sa.Table:
    return op.create_table(name, *columns, sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"))


def _index(table: str, *columns: str, where: str | None = None) -> None:
    test = sa.text(where) if where else None
    name = "_".join(("ix", table, *columns))
    op.create_index(name, table, columns, sqlite_where=test, postgresql_where=test)


def _index_lists() -> None:
    op.add_column("audit", sa.Column("project_id", sa.Integer(), nullable=True))
    op.execute("UPDATE audit SET project_id = (SELECT project_id FROM build WHERE build.id = audit.new_id)")
    _index("audit", "project_id", "id")
    _index("build", "project_id", "id")
    for moment in ("pinned_at", "released_at"):
        _index("build", "project_id", "line", moment, where=f"{moment} IS NOT NULL")
    op.drop_index("ix_waiver_expires", "waiver")
    _index("waiver", "lapsed", "revoked_at", "expires")


def _rows(query: str, **values: object) -> Any:
    return op.get_bind().execute(sa.text(query), values).all()


def _backfill_builds(figures: sa.Table, runs: sa.Table) -> None:
    lines = defaultdict(list)
    for build_id, *line in _rows(
        "SELECT id, project_id, line FROM build WHERE status = 'succeeded' ORDER BY id"
    ):
        lines[tuple(line)].append(build_id)
    for (project_id, name), build_ids in lines.items():
        where = {"project_id": project_id, "line": name}
        since: dict[str, int] = {}
        spans: list[tuple[str, int, int | None]] = []
        for position, build_id in enumerate(build_ids):
            shipped = shipped_by(_file_lists(build_id))
            row = {
                "build_id": build_id,
                "position": position,
                "previous_id": build_ids[position - 1] if position else None,
                "headers": shipped.headers,
                "package_bytes": shipped.package_bytes,
            }
            op.bulk_insert(figures, [where | row])
            spans += [(header, since.pop(header), build_id) for header in since.keys() - shipped.spellings]
            since |= dict.fromkeys(shipped.spellings - since.keys(), build_id)
        spans += [(header, first, None) for header, first in since.items()]
        op.bulk_insert(runs, [where | {"header": h, "first_id": a, "dropped_id": b} for h, a, b in spans])


def _file_lists(build_id: int) -> list[FileList]:
    files = "SELECT path, type, size FROM package_file WHERE artifact_id = :id"
    artifacts = _rows("SELECT id, name, size FROM artifact WHERE build_id = :id", id=build_id)
    return [FileList(name, size, _rows(files, id=artifact_id)) for artifact_id, name, size in artifacts]


def _backfill_audits(figures: sa.Table, removals: sa.Table) -> None:
    reports = sa.table("audit_report", sa.column("audit_id"), sa.column("document", sa.JSON()))
    connection = op.get_bind()
    for audit_id, new_id, gates in _rows(
        "SELECT id, new_id, gates FROM audit JOIN audit_report ON audit_id = id"
    ):
        report = connection.scalar(sa.select(reports.c.document).where(reports.c.audit_id == audit_id))
        if gates:
            op.execute(
                figures.update().where(figures.c.build_id == new_id).values(headers=report["new"]["headers"])
            )
        rows = {
            finding["subject"]: {
                "audit_id": audit_id,
                "header": finding["subject"],
                "finding": finding["id"],
                "fate": finding["details"].get("fate", "unknown"),
                "replacements": finding["details"].get("replacements", []),
            }
            for finding in report["findings"]
            if finding["kind"] == "header-removed" and can_be_indexed(finding["subject"])
        }
        op.bulk_insert(removals, list(rows.values()))
