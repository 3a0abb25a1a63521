"""Query parameters that the API and the dashboard read alike."""

from typing import Annotated

from fastapi import Query

Search = Annotated[
    str, Query(max_length=500, description="Words that must all occur, in any case.", examples=["gemm"])
]
MAX_PATH = 4096
