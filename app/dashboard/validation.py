"""What a refused value should have been, for a person. The validator's own words are for programs."""

from collections.abc import Mapping, Sequence
from typing import Any

# By pydantic's type of error, and filled from its context.
_REQUIREMENTS = {
    "missing": "is missing",
    "enum": "must be {expected}",
    "literal_error": "must be {expected}",
    "bool_parsing": "must be true or false",
    "int_parsing": "must be a whole number",
    "int_type": "must be a whole number",
    "int_parsing_size": "is too large",
    "greater_than_equal": "must be {ge:,} or more",
    "less_than_equal": "must be {le:,} or less",
    "string_too_long": "may be up to {max_length:,} characters long",
    "value_error": "is not valid: {error}",
    "too_short": "needs at least {min_length}",
}


def requirement(errors: Sequence[Mapping[str, Any]]) -> str:
    """Ends a sentence that starts with the value's name. Of a union's errors, the first is its main type's."""
    words = _REQUIREMENTS.get(errors[0]["type"], "is not valid")
    return words.format_map(errors[0].get("ctx", {})).replace("'", "")
