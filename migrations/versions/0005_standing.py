"""What the gate needs to tell whether a pass stands, and who stated what it rests on."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_FLAGS = {
    "project": ["gates_reviewed"],
    "audit": ["replaced", "baseline_failed", "outdated", "documented"],
}
_TEXTS = {
    "build": ["release_stated_by", "changelog_given_by", "version", "pinned_by", "withdrawn_by", "afresh_by"],
    "artifact": ["architecture"],
    "waiver": ["subject"],
}


def upgrade() -> None:
    for table, names in _FLAGS.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    for table, names in _TEXTS.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.String(), nullable=True))
    op.add_column("build", sa.Column("retry_of_id", sa.Integer(), nullable=True))
    op.add_column("build", sa.Column("withdrawn_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("audit", sa.Column("gate_id", sa.Integer(), nullable=True))
    op.create_index("ix_artifact_package_version", "artifact", ["package", "version"])
    _index_where_set("build", "project_id", "line", "afresh_by")
    _index_where_set("build", "retry_of_id")
    _index_where_set("audit", "gate_id")
    _add_waiver_records()
    _name_actors()
    _mark_replaced_gates()
    _mark_documented_gates()


def _index_where_set(table: str, *columns: str) -> None:
    test = sa.text(f"{columns[-1]} IS NOT NULL")
    name = "_".join(("ix", table, *columns))
    op.create_index(name, table, list(columns), sqlite_where=test, postgresql_where=test)


def _add_waiver_records() -> None:
    for name in ("matched", "created_event_id", "revoked_event_id"):
        op.add_column("waiver", sa.Column(name, sa.Integer(), nullable=True))
    op.create_table(
        "waiver_match",
        sa.Column("waiver_id", sa.Integer(), nullable=False),
        sa.Column("audit_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["waiver_id"], ["waiver.id"], name="fk_waiver_match_waiver_id"),
        sa.ForeignKeyConstraint(["audit_id"], ["audit.id"], name="fk_waiver_match_audit_id"),
        sa.PrimaryKeyConstraint("waiver_id", "audit_id", name="pk_waiver_match"),
    )
    op.create_index("ix_waiver_match_audit_id", "waiver_match", ["audit_id"])
    # Each change was logged on its baseline, under the write lock, so the two lists are in one order.
    connection = op.get_bind()
    for change, order in (("created", "id"), ("revoked", "revoked_at")):
        changed = f"SELECT id FROM waiver WHERE {order} IS NOT NULL ORDER BY baseline_id, {order}"
        logged = f"SELECT id FROM event WHERE action = 'waiver-{change}' ORDER BY build_id, id"
        link = sa.text(f"UPDATE waiver SET {change}_event_id = :event WHERE id = :waiver")
        waivers, events = (connection.scalars(sa.text(query)).all() for query in (changed, logged))
        if len(waivers) == len(events):
            for waiver, event in zip(waivers, events, strict=True):
                connection.execute(link, {"waiver": waiver, "event": event})


def _name_actors() -> None:
    submitted = "'build-started', 'build-uploaded'"
    for column, fact, actions in (
        ("release_stated_by", "release", submitted),
        ("changelog_given_by", "changelog_id", submitted),
        ("pinned_by", "pinned_at", "'build-pinned'"),
    ):
        op.execute(
            f"UPDATE build SET {column} = (SELECT actor FROM event WHERE event.build_id = build.id "
            f"AND action IN ({actions}) ORDER BY event.id DESC LIMIT 1) WHERE build.{fact} IS NOT NULL"
        )


def _mark_replaced_gates() -> None:
    """Every other audit that gates nothing was asked for, and the event log has its number."""
    connection = op.get_bind()
    summaries = connection.scalars(sa.text("SELECT summary FROM event WHERE action = 'audit-requested'"))
    asked = {int(found[1]) for text in summaries if (found := re.fullmatch(r"Compared .* (\d+)", text))}
    for audit_id in set(connection.scalars(sa.text("SELECT id FROM audit WHERE NOT gates"))) - asked:
        connection.execute(sa.text("UPDATE audit SET replaced = TRUE WHERE id = :id"), {"id": audit_id})


def _mark_documented_gates() -> None:
    connection = op.get_bind()
    report = sa.text("SELECT document FROM audit_report WHERE audit_id = :id").columns(document=sa.JSON)
    with_changelog = sa.text("SELECT id FROM audit WHERE gates AND changelog_id IS NOT NULL")
    for audit_id in connection.scalars(with_changelog).all():
        document = connection.scalar(report, {"id": audit_id}) or {"findings": []}
        excuses = [each["excuse"] for each in document["findings"] if each["severity"] == "break"]
        if any(excuse and excuse["kind"] == "documented" for excuse in excuses):
            connection.execute(sa.text("UPDATE audit SET documented = TRUE WHERE id = :id"), {"id": audit_id})
