"""`hipship token`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from sqlmodel import Session

token_app = typer.Typer(help="Create, list and revoke the service's access tokens.", no_args_is_help=True)


@contextmanager
def _session() -> Iterator["Session"]:
    from hipship.settings import load_settings
    from hipship.store.database import open_store

    with open_store(load_settings()) as store, store.write() as session:
        yield session


@token_app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    role: Annotated[Literal["viewer", "ci", "manager", "admin"], typer.Option(help="What it may do.")],
    project: Annotated[str | None, typer.Option(help="The one project that it may see and act on.")] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=36500, help="It expires after this many days.")
    ] = None,
) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again."""
    from hipship.service.tokens import create_token
    from hipship.store.tables import Role, now

    with _session() as session:
        expiry = now() + timedelta(days) if days else None
        secret = create_token(session, name, Role(role), project=project, expires_at=expiry)
    print(secret)


@token_app.command("list")
def list_all() -> None:
    """List the tokens, without their secrets."""
    from hipship.service.tokens import list_tokens

    with _session() as session:
        tokens = list_tokens(session)
    width = max(len(name) for name in ["NAME", *(token.name for token in tokens)])
    print(f"{'NAME':{width}}  ROLE     CREATED     REVOKED     EXPIRES     PROJECT")
    for token in tokens:
        days = (token.created_at, token.revoked_at, token.expires_at)
        shown = "  ".join(f"{day:%Y-%m-%d}" if day else f"{'-':10}" for day in days)
        print(
            f"{token.name:{width}}  {token.role:7}  {shown}  {token.project.name if token.project else 'all'}"
        )


@token_app.command()
def revoke(name: str) -> None:
    """Revoke a token. A running server refuses it from the next request on."""
    from hipship.service.tokens import revoke_token

    with _session() as session:
        revoke_token(session, name)
    typer.echo(f"Revoked {name}.", err=True)
