"""A policy says what counts as a break, so a verdict under one does not release a build under another."""

from sqlmodel import Session, col, select

from hipship.service.audits.gates import replace_gate
from hipship.service.audits.scheduling import queue_ready_audits
from hipship.service.baselines import Baselines, pass_stands, why_baseline_is_lost
from hipship.store.database import Store
from hipship.store.tables import Audit, Build, Status


def gate_again(store: Store, session: Session, project_id: int) -> None:
    """Each build that may yet be released gets a new gate. So does one that failed, which a waiver could pass."""
    baselines = Baselines(session, project_id)

    def is_stale(gate: Audit) -> bool:
        build = gate.new
        release = baselines.last_release(build.line)
        if build.withdrawn_at or (release and release.id >= build.id):
            return False
        if baselines.releases:
            # A pruned pass must fall too: as a baseline it would leave later builds nothing to be compared with.
            return not build.pruned_at or pass_stands(gate, withdrawn=False)
        # Nobody has a release to break, and a gate that cannot run would hold the whole line back.
        return not (build.pruned_at or why_baseline_is_lost(session, build))

    gates = select(Audit).join(Build, col(Build.id) == Audit.new_id).where(Audit.gates)
    built = gates.where(Build.project_id == project_id, Build.status == Status.SUCCEEDED)
    for gate in [*filter(is_stale, session.exec(built.order_by(col(Build.id))).all())]:
        replace_gate(session, gate)
    queue_ready_audits(store, session)
