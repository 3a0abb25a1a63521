"""Shapes of what follows the checks: waivers, changelogs and output formats."""

from dataclasses import replace

from benchmarks.growth.case import Case, each, files, header, shape, word
from hipship.options import AuditOptions, Changelog, Waiver
from hipship.report.formats import Format


def _removals(n: int, expected: dict[str, int], options: AuditOptions) -> Case:
    return Case(header(each(n, "int @(int key);")), header(""), expected, options=options)


def _changelog(entries: str) -> AuditOptions:
    return AuditOptions(changelog=Changelog("CHANGELOG.md", f"## Unreleased\n### Removed\n{entries}"))


@shape(700)
def waivers(n: int) -> Case:
    forms = ("lib::{}", "declaration-removed:lib::{}", "lib::{}*", "*::{}")
    given = tuple(Waiver(forms[at % 4].format(word(at)), "lib", "Unused.", "me") for at in range(n + 4))
    return _removals(n, {"waived": n, "waiver-stale": 4}, AuditOptions(waivers=given))


@shape(500)
def changelog_entries(n: int) -> Case:
    """By their short names, for each of which a namesake is looked for."""
    return _removals(n, {"documented": n}, _changelog(each(n, "- Removed `@`.")))


@shape(500)
def names_in_one_changelog_entry(n: int) -> Case:
    names = ", ".join(f"`lib::{word(at)}`" for at in range(n))
    return _removals(n, {"documented": n}, _changelog(f"- Removed {names}:\n" + each(n, "  - `other#N`")))


@shape(500)
def changelog_entries_for_headers(n: int) -> Case:
    options = _changelog(each(n, "- Removed `@.h`."))
    return Case(files(n, "lib/@.h", "\n") | header(""), header(""), {"documented": n}, options=options)


@shape(150)
def changelog_entries_for_repeated_edits(n: int) -> Case:
    old, new = (
        header("".join(f"struct {name} {{ int kept; {each(n, member)} }};" for name in "ABC"))
        for member in ("void @();", "")
    )
    options = _changelog(each(n, "- Removed `@` from all classes."))
    return Case(old, new, {"removal-repeated": n, "documented": 4 * n}, options=options)


@shape(200)
def changelog_draft(n: int) -> Case:
    """Overloads share a subject, and so an entry."""
    kept = each(n, "struct T#N {};")
    old = header(kept + each(n, "int @(int key); void put(T#N a, int b#N);") + each(n, "void set(T#N);"))
    new = header(kept + each(n, "void put(T#N a);"))
    return Case(old, new, {"declaration-changed": n, "declaration-removed": n + 1, "drafted": n + 2})


@shape(70)
def report_formats(n: int) -> Case:
    gone = files(n, "lib/@.h", "struct C#N { void run(); };")
    old = gone | header(each(n, "int @(int key); struct S#N { int a#N, b#N, c#N; };"))
    case = Case(old, header(each(n, "struct S#N {};")), {"header-removed": n, "members-changed": n})
    return replace(case, formats=tuple(one for one in Format if one is not Format.CHANGELOG))
