"""Keeps one comment on a pull request up to date, for action.yml. The runner's own Python runs it.

Usage: github_comment.py PULL_REQUEST MARKDOWN_FILE VERDICT
"""

import json
import os
import sys
from itertools import count
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

MARK = "<!-- hipship pr -->"
_PAGE = 100


def _call(method: str, path: str, body: str | None = None) -> Any:
    request = Request(
        f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues/{path}",
        data=None if body is None else json.dumps({"body": body}).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['GITHUB_TOKEN']}")
    with urlopen(request, timeout=30) as answer:
        return json.load(answer)


def _earlier_comment(pull_request: int) -> int | None:
    for page in count(1):
        comments = _call("GET", f"{pull_request}/comments?per_page={_PAGE}&page={page}")
        for comment in comments:
            # Anyone can write the mark, and can edit a comment of their own afterwards.
            if comment["body"].startswith(MARK) and (comment["user"] or {}).get("type") == "Bot":
                return int(comment["id"])
        if len(comments) < _PAGE:
            break
    return None


def main(pull_request: str, markdown: str, verdict: str) -> None:
    body = f"{MARK}\n{Path(markdown).read_text(encoding='utf-8')}"
    try:
        if earlier := _earlier_comment(int(pull_request)):
            _call("PATCH", f"comments/{earlier}", body)
        elif verdict != "pass":  # most pull requests break nothing, and need no word
            _call("POST", f"{pull_request}/comments", body)
    except OSError as error:
        print(
            f"::warning::hipship could not comment: {error}. The token needs `pull-requests: write`, "
            "which it never has for a fork's pull request. The job's summary has the report."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
