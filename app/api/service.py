"""What a client needs to know before it sends anything large."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.json_route import MAX_JSON_BYTES
from app.api.tokens import TokenOut
from app.web.access import ReaderDep, SettingsDep
from hipship.version import __version__

router = APIRouter(tags=["service"])


class ServiceOut(BaseModel):
    version: str
    max_upload_bytes: int = Field(description="Of an upload's whole body, with its multipart framing.")
    max_json_bytes: int
    token: TokenOut | None = Field(description="The caller's. Null for a stranger on a public service.")


@router.get("/service")
def get_service(token: ReaderDep, settings: SettingsDep) -> ServiceOut:
    """The version, the limits on a request's size, and what the caller's token may do."""
    return ServiceOut(
        version=__version__,
        max_upload_bytes=settings.max_upload_bytes,
        max_json_bytes=MAX_JSON_BYTES,
        token=TokenOut.of(token) if token else None,
    )
