"""A message, and its body in each format. Labels, reasons and header names go only where no markup is read."""

import html
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from hipship.store.escaping import storable
from hipship.store.tables import now
from hipship.store.webhook_tables import BodyFormat, Webhook
from hipship.text import printable

_LINK_TEXT = "Open in hipship"
# With a dozen lines, a body then stays under the 20 kB that Standard Webhooks recommends.
_LONGEST_LINE = 300

Json = dict[str, Any]


@dataclass(frozen=True)
class Message:
    event: str
    summary: str
    details: tuple[str, ...]  # Further lines, for people.
    page: str  # Its path in the dashboard.
    data: Mapping[str, object]  # For programs.
    at: datetime = field(default_factory=now)


def write_body(webhook: Webhook, message: Message) -> str:
    write = {BodyFormat.STANDARD: _standard, BodyFormat.SLACK: _slack, BodyFormat.TEAMS: _teams}
    body = write[webhook.format](message, webhook.dashboard_url + message.page)
    return storable(json.dumps(body, ensure_ascii=False))


def one_line(text: str) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…"


def _standard(message: Message, url: str) -> Json:
    return {
        "type": message.event,
        "timestamp": message.at.isoformat(),
        "data": {"summary": one_line(message.summary), "url": url, **message.data},
    }


def _slack(message: Message, url: str) -> Json:
    """A rich-text element is shown as it is. The top `text`, for notifications, reads `<…>` as a mention or link."""
    summary = one_line(message.summary)
    elements = [
        {"type": "text", "text": f"{summary}\n", "style": {"bold": True}},
        *({"type": "text", "text": f"{one_line(line)}\n"} for line in message.details),
        {"type": "link", "url": url, "text": _LINK_TEXT},
    ]
    return {
        "text": html.escape(summary, quote=False),
        "mrkdwn": False,
        "unfurl_links": False,
        "blocks": [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": elements}]}],
    }


def _teams(message: Message, url: str) -> Json:
    card = {
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [_teams_line(message.summary, weight="bolder"), *map(_teams_line, message.details)],
        "actions": [{"type": "Action.OpenUrl", "title": _LINK_TEXT, "url": url}],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def _teams_line(text: str, **style: str) -> Json:
    """A TextRun reads no Markdown, unlike a TextBlock. No run holds `{{`, which starts a date function."""
    runs = re.split(r"(?<=\{)(?=\{)", one_line(text))
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": run, **style} for run in runs]}
