"""Keeps each build's gate in step with the baselines: marks it outdated, or replaces it."""

from sqlmodel import Session, col, or_, select

from hipship.service.baselines import Baselines, Place, find_version, pass_stands
from hipship.store.tables import Audit, Build, Project, Status, now


def review_gates(session: Session, project_id: int, *, since: int = 0) -> list[Audit]:
    """After a change that may move baselines, from the build `since` on. Returns the gates that it outdates.

    The result is stored, since it takes the whole line to work out, and every list shows it.
    """
    baselines = Baselines(session, project_id)
    closed = {release.line: release.id for release in baselines.releases}
    is_open = [(col(Build.line) == line) & (col(Build.id) > last) for line, last in closed.items()]
    query = (
        select(Audit, Build.line, Build.version, Build.withdrawn_at)
        .join(Build, col(Build.id) == Audit.new_id)
        .where(Build.project_id == project_id, Build.id >= since, Audit.gates, ~col(Audit.waiting))
        .where(or_(col(Build.line).not_in(list(closed)), *is_open))
    )
    rows = session.exec(query.order_by(col(Build.id))).all()
    passes = baselines.passes_among({row[0].old_id for row in rows} - {row[0].new_id for row in rows})
    outdated = []
    for gate, line, version, withdrawn_at in rows:
        stands = baselines.stands(Place(line, gate.new_id, version), gate, passes)
        if not stands and not gate.outdated:
            outdated.append(gate)
        gate.outdated = not stands
        if pass_stands(gate, withdrawn_at is not None):
            passes[gate.new_id] = line
    return outdated


def renew_gates(session: Session, project_id: int, *, since: int = 0) -> None:
    """After a pass has fallen. A build that rested on it has its breaks too, so it gets a new gate."""
    for gate in review_gates(session, project_id, since=since):
        if not (gate.new.pruned_at or gate.new.withdrawn_at):
            replace_gate(session, gate)


def replace_gate(session: Session, gate: Audit) -> None:
    """The old one stays, for information. The caller then queues the new one."""
    build = session.get_one(Build, gate.new_id)
    gate.gates, gate.replaced = False, True
    if gate.waiting:
        gate.status, gate.waiting, gate.finished_at = Status.CANCELLED, False, now()
    session.flush()  # A build has one gate at a time.
    session.add(Audit.gate_of(build))
    session.flush()
    session.expire(build, ["gate"])


def list_companions(session: Session, gate: Audit) -> dict[int | None, Audit]:
    """The audits that compare a gate's build with the releases that users have, by release."""
    return {audit.old_id: audit for audit in session.exec(select(Audit).where(Audit.gate_id == gate.id))}


def list_unreviewed(session: Session) -> list[Project]:
    return list(session.exec(select(Project).where(~col(Project.gates_reviewed))))


def review_migrated(session: Session) -> None:
    """Works out what a migration cannot: it must not depend on rules that change."""
    for project in list_unreviewed(session):
        built = select(Build).where(Build.project_id == project.id, Build.status == Status.SUCCEEDED)
        for build in session.exec(built).all():
            build.version = find_version((artifact.version for artifact in build.artifacts), build.label)
        review_gates(session, project.id)
        project.gates_reviewed = True
