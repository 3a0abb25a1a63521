"""A project's consumer as one line of a form: `SOURCE ref=REF subfolder=PATH`, or `project=NAME`."""

import re
import shlex

from hipship.credentials import hide_credentials
from hipship.errors import InputError
from hipship.service.project_consumers import ProjectConsumer


def consumer_line(consumer: ProjectConsumer) -> str:
    given = consumer.model_dump(exclude_none=True).items()
    words = (value if key == "source" else f"{key}={value}" for key, value in given)
    return " ".join(shlex.quote(word) if re.search(r"""[\s'"\\]""", word) else word for word in words)


def parse_consumer(line: str) -> dict[str, str]:
    wrong = InputError(
        f"consumers: {hide_credentials(line)!r} must be a source with any of ref=, subfolder= and name=, "
        "or project=NAME. Put quotes round a path with a space."
    )
    try:
        words = shlex.split(line)
    except ValueError:
        raise wrong from None
    fields = {}
    for word in words:
        key, is_pair, value = word.partition("=")
        key, value = (key, value) if is_pair and key in ProjectConsumer.model_fields else ("source", word)
        if key in fields:
            raise wrong
        fields[key] = value
    return fields
