"""Limits what a session can see to one project, for a token that is limited to it.

It is done to the session and not in each query, so that a new query cannot forget it.
"""

from sqlalchemy import event, false, or_, select
from sqlalchemy.orm import ORMExecuteState, with_loader_criteria
from sqlmodel import Session, SQLModel, col

from hipship.store.set_tables import ReleaseSet
from hipship.store.tables import Audit, Build, Event, Project, Waiver
from hipship.store.watch_tables import Watch
from hipship.store.webhook_tables import Delivery, Webhook


def limit_to_project(session: Session, project_id: int) -> None:
    """Other tables are reached only through a row of one of these."""
    builds = SQLModel.metadata.tables["build"].alias()
    own_old = select(builds.c.id).where(builds.c.id == Audit.old_id, builds.c.project_id == project_id)
    visible = {
        Project: col(Project.id) == project_id,
        Build: col(Build.project_id) == project_id,
        Waiver: col(Waiver.project_id) == project_id,
        Watch: col(Watch.project_id) == project_id,
        Webhook: col(Webhook.project_id) == project_id,
        Delivery: col(Delivery.project_id) == project_id,
        Event: col(Event.project_id) == project_id,
        ReleaseSet: false(),  # It tells of other projects.
        Audit: (col(Audit.project_id) == project_id) & or_(col(Audit.old_id).is_(None), own_old.exists()),
    }
    # A build's gate is of its own project. With the test in that join, SQLite reads all the project's audits.
    criteria = [
        with_loader_criteria(table, test, include_aliases=True, propagate_to_loaders=table is not Audit)
        for table, test in visible.items()
    ]

    @event.listens_for(session, "do_orm_execute")
    def limit(state: ORMExecuteState) -> None:
        if state.is_select and not (state.is_column_load or state.is_relationship_load):
            state.statement = state.statement.options(*criteria)
