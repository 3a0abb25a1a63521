"""The service's log on standard error, as text or as one JSON object a line."""

import json
import logging
import sys
import threading
from datetime import UTC, datetime
from typing import Any, Literal

from hipship.credentials import hide_credentials
from hipship.text import printable

# What every record has. Anything else came as `extra`, except uvicorn's coloured copy of the message.
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


def _extras(record: logging.LogRecord) -> dict[str, Any]:
    return {key: value for key, value in vars(record).items() if key not in _STANDARD}


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        fields = entry | _extras(record) | entry
        # A database's error repeats its statement's values, and a source's URL may be one of them.
        shown = {
            key: hide_credentials(each) if isinstance(each, str) else each for key, each in fields.items()
        }
        return json.dumps(shown, default=str)


class TextFormatter(logging.Formatter):
    """Only a record's first line starts in the first column, so no text can pass for a record."""

    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname}: " if record.levelno > logging.INFO else ""
        lines = [f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {level}{record.getMessage().rstrip()}"]
        if record.exc_info:
            lines += [f"  | {line}" for line in self.formatException(record.exc_info).split("\n")]
        if stderr := getattr(record, "stderr", None):
            lines += [f"  | {line}" for line in stderr.split("\n")]
        return "\n".join(_one_line(hide_credentials(line)) for line in lines)


def configure_logging(log_format: Literal["text", "json"]) -> None:
    """hipship's records from INFO up, and those of its libraries from WARNING up."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if log_format == "json" else TextFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    log = logging.getLogger("hipship")
    log.setLevel(logging.INFO)
    dbos = logging.getLogger("dbos")
    dbos.handlers, dbos.propagate = [logging.NullHandler()], True  # With none, it would add its own.

    def crashed(kind: type[BaseException], error: BaseException | None, trace: object) -> None:
        log.critical("Unhandled %s", kind.__name__, exc_info=error)

    sys.excepthook = crashed
    threading.excepthook = lambda hook: crashed(hook.exc_type, hook.exc_value, hook.exc_traceback)
