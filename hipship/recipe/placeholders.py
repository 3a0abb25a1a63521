"""The placeholders of a recipe's `version`, `release` and `env`, such as {tag}."""

import re
from collections.abc import Mapping

# What both rpm and dpkg take. dpkg has no _ or ^, and rpm no -.
VERSION = re.compile(r"[0-9][A-Za-z0-9.+~]*")
RELEASE = re.compile(r"[A-Za-z0-9][A-Za-z0-9.+~]*")

# Each with a value of its form, by which a recipe is checked before there is a checkout.
EXAMPLES = {
    "version": "1.1.0",
    "tag": "6.4.3",
    "tag_number": "60403",
    "distance": "12",
    "commit": "d1c0fe5",
    "date": "20240309",
    "time": "102030",
    "build_date": "20240310",
    "build": "66",
}
# ${date} is a shell's or CMake's.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


def placeholders_in(template: str) -> list[str]:
    return [name for name in _PLACEHOLDER.findall(template) if name in EXAMPLES]


def fill(template: str, values: Mapping[str, str]) -> str:
    """Any other text in braces stays as it is."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)


def valid_version(text: str) -> str:
    """The nearest version that rpm and dpkg both take: v1.2-rc1 is 1.2~rc1, which sorts before 1.2."""
    if VERSION.fullmatch(text) and ".." not in text and text[-1].isalnum():
        return text
    from_first_number = re.sub(r"^[^0-9]*", "", text)
    marked = re.sub(r"(?i)[-_ ]+(?=alpha|beta|rc|pre|dev|snapshot)", "~", from_first_number)
    return re.sub(r"[^A-Za-z0-9+~]+", ".", marked).rstrip(".+~") or "0"
