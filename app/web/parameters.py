"""Query parameters that the API and the dashboard read alike."""

from typing import Annotated

from fastapi import Query

MAX_PATH = 4096
Search = Annotated[
    str,
    Query(
        max_length=MAX_PATH,
        description="Words that must all occur, in any case; or a pasted path, line of code or error.",
        examples=["gemm"],
    ),
]
