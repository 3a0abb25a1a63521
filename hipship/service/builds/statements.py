"""The release type and the changelog that come with a build, and who stated them."""

from sqlmodel import Session

from hipship.options import Release
from hipship.store.escaping import storable
from hipship.store.tables import Build, ChangelogText


def add_changelog(session: Session, text: str | None) -> int | None:
    if not text:
        return None
    row = ChangelogText(text=storable(text))
    session.add(row)
    session.flush()
    return row.id


def read_changelog(session: Session, build: Build) -> str:
    return session.get_one(ChangelogText, build.changelog_id).text if build.changelog_id else ""


def state_release(
    session: Session, build: Build, by: str, release: Release | None, changelog: str | None
) -> list[str]:
    """Stores what is given and differs, and returns the words for it. An empty changelog removes the last."""
    stated = []
    if release not in (None, build.release):
        build.release, build.release_stated_by = release, by
        stated.append(f"as a {release} release")
    if changelog is not None and storable(changelog) != read_changelog(session, build):
        build.changelog_id = add_changelog(session, changelog)
        build.changelog_given_by = by if changelog else None
        stated.append("with a new changelog" if changelog else "without its changelog")
    return stated
