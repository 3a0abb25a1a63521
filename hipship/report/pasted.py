"""The header, file or name that pasted text is about: a line of code, a path, or a tool's error."""

import posixpath
import re

_QUOTES = "'\"`\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}“”"
# A closing quote may be missing, since a long line is often copied in part.
_QUOTED = rf"[{_QUOTES}]([^{_QUOTES}]+)[{_QUOTES}]?"

# The first that occurs in the text gives the thing, as its groups joined by `::`, last group first.
_MENTIONS = tuple(
    re.compile(pattern)
    for pattern in (
        r'(?:#\s*(?:include(?:_next)?|import)|^include|__has_include\s*\()\s*[<"]([^<>"]+)',
        r"^#?\s*include\s+(\S+)$",
        rf"{_QUOTED} file not found",  # clang
        rf"(?:^|[\s{_QUOTES}])([^\s:{_QUOTES}]+)[{_QUOTES}]?: (?:No such file|cannot open shared)",  # GCC, ld.so
        rf"undefined reference to {_QUOTED}",  # GNU ld, gold
        r"undefined (?:hidden |protected )?(?:symbol|reference): (.+?)(?:, version |\s*>>>|$)",  # lld, ld.so
        rf"named {_QUOTED} in (?:namespace )?{_QUOTED}",  # clang
        rf"{_QUOTED} (?:is not a member of|in namespace) {_QUOTED}",  # GCC
        rf"has no member named {_QUOTED}",  # GCC, which quotes the class first
        rf"error: [^{_QUOTES}]*(?<!\w){_QUOTED}",  # Not the function that GCC names before it.
        rf"(?<!\w){_QUOTED}(?<=[{_QUOTES}])",
        r"included from (\S+)",
        r"^(\S+?)(?::\d+|\(\d+(?:,\d+)?\):)",  # FILE:LINE, and whatever follows
    )
)
_PATH = re.compile(r"(?=.*[/\\.])[^\s()<>]+")
_PLACE = re.compile(r"(?::\d+)+$|#L\d+(?:-L\d+)?$")
_COMMENT = re.compile(r"\s(?://|/\*).*")
_NOT_THE_PARAMETERS = re.compile(r"\b(?:__attribute__|__launch_bounds__|__declspec|alignas|decltype)\s*$")
_OPERATOR = re.compile(r"\b(?:\w+::){0,16}operator\s*(?:\(\)|[^\w\s(]+)")
_NAME = re.compile(r"(?:\b\w+(?:<>)?::){0,16}~?\b[A-Za-z_]\w*")
_TYPE_HEAD = re.compile(r"\b(?:struct|class|union|enum(?: class| struct)?|namespace|using|define)\s+([\w:]+)")


def read_pasted(text: str) -> list[str]:
    """What the text may name, as hipship spells it, the most exact first. Plain words come back as they are.

    A name has a space where template arguments stood inside it, so that its parts are separate words.
    """
    text = " ".join(text.split())
    for mention in _MENTIONS:
        if found := mention.search(text):
            text = "::".join(reversed(found.groups()))
            break
    text = _COMMENT.sub("", text).strip().rstrip(".,;:")
    if text.startswith("<") and text.endswith(">"):
        text = text[1:-1]
    if _PATH.fullmatch(text) and "::operator" not in text:
        return _spellings(_PLACE.sub("", text).replace("\\", "/"))
    return [name] if (name := _declared_name(text)) else []


def _spellings(path: str) -> list[str]:
    """An installed path may be under any prefix, even one that no build had."""
    parts = posixpath.normpath(path).split("/")
    while parts[1:] and parts[0] == "..":
        del parts[0]
    if "include" in parts[:-1]:  # Not any tail, or /usr/include/other/config.h would be taken for config.h.
        starts = [at + 1 for at, part in enumerate(parts[:-1]) if part == "include" or "-linux-" in part]
    else:
        starts = list(range(1, len(parts))) if path.startswith(("/", "./")) else []
    return [tail for at in (0, *starts) if (tail := "/".join(parts[at:]))]


def _declared_name(code: str) -> str:
    """Of a call, a signature, a type's head or a template-id. Other text is left as it is."""
    if found := _OPERATOR.search(code):
        return found[0]
    outside, depth = "", 0  # The code up to its parameters, with `<>` for each list of template arguments.
    for character in code.replace("->", "."):
        if character == "(" and depth == 0 and not _NOT_THE_PARAMETERS.search(outside[-32:]):
            break
        if character in "<([":
            outside += "" if depth else "<>"
            depth += 1
        elif character in ">)]":
            depth = max(depth - 1, 0)
        elif depth == 0:
            outside += character
    if found := _TYPE_HEAD.search(outside):
        return found[1].strip(":")
    names: list[str] = _NAME.findall(outside)
    is_code = outside != code or "::" in code.rpartition(" ")[2]
    return names[-1].replace("<>", " ") if names and is_code else code
