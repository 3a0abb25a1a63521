"""Lists come a page at a time, as a bare array, with a `Link: <…>; rel="next"` header while there may be more."""

import json
from collections.abc import Sequence
from typing import Annotated, TypeVar

from fastapi import Depends, Query, Request, Response

Item = TypeVar("Item")

MAX_LIMIT = 500


class Page:
    """For history, newest first. A page is found by an id, so new rows neither shift nor slow it."""

    def __init__(
        self,
        request: Request,
        before: Annotated[int | None, Query(ge=1, description="Only ids below this one.")] = None,
        limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = 50,
    ) -> None:
        self.before, self.limit = before, limit
        request.state.page = self


class Window:
    """For the short lists that have an order of their own."""

    def __init__(
        self,
        request: Request,
        response: Response,
        offset: Annotated[int, Query(ge=0, description="How many to skip.")] = 0,
        limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = MAX_LIMIT,
    ) -> None:
        self._request, self._response = request, response
        self._start, self._end = offset, offset + limit

    def cut(self, items: Sequence[Item]) -> Sequence[Item]:
        if self._end < len(items):
            _link(self._request, self._response, offset=self._end)
        return items[self._start : self._end]


PageDep = Annotated[Page, Depends()]
WindowDep = Annotated[Window, Depends()]


def link_next_page(request: Request, response: Response) -> None:
    """From the answer itself, so that no route that takes a `Page` can forget it."""
    page: Page | None = getattr(request.state, "page", None)
    if page is None or response.status_code != 200 or "link" in response.headers:
        return
    rows = json.loads(bytes(response.body))
    if isinstance(rows, list) and len(rows) == page.limit and "id" in rows[-1]:
        _link(request, response, before=rows[-1]["id"])


def _link(request: Request, response: Response, **position: int) -> None:
    response.headers["Link"] = f'<{request.url.include_query_params(**position)}>; rel="next"'
