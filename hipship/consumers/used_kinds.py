"""The kinds of finding that a consumer's text can use."""

from hipship.checks.headers.c_language import HEADER_NOT_C
from hipship.checks.headers.c_linkage import C_LINKAGE_LOST
from hipship.checks.headers.compiles import HEADER_BROKEN
from hipship.checks.headers.consumer_macros import CONFIGURATION_REFUSED, MACRO_IGNORED
from hipship.checks.headers.declarations import DECLARATION_CHANGED, DECLARATION_REMOVED
from hipship.checks.headers.deprecated import (
    DECLARATION_DEPRECATED,
    HEADER_DEPRECATED,
    HEADER_WARNS,
)
from hipship.checks.headers.dropped_includes import INCLUDE_DROPPED
from hipship.checks.headers.removed import HEADER_REMOVED

HEADER_KINDS = (
    HEADER_REMOVED,
    HEADER_BROKEN,
    HEADER_DEPRECATED,
    HEADER_WARNS,
    HEADER_NOT_C,
    C_LINKAGE_LOST,
    CONFIGURATION_REFUSED,
)
# What a stage needs, to call `find_uses`.
USED_KINDS = (
    *HEADER_KINDS,
    DECLARATION_REMOVED,
    DECLARATION_CHANGED,
    DECLARATION_DEPRECATED,
    INCLUDE_DROPPED,
    MACRO_IGNORED,
)
