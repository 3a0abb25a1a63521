"""Compares two headers once for each kind of consumer that sees another part of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from hipship.cxx.compare.inclusion import lines_of
from hipship.cxx.compare.interface import Difference, HeaderDiff
from hipship.cxx.compare.lookup import IsInternal
from hipship.cxx.compare.types import Fit
from hipship.cxx.parse.configurations import Configuration, Standing, is_reserved
from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.include_graph import reachable
from hipship.cxx.parse.index import HeaderIndex, Site
from hipship.cxx.parse.programs import tested_words
from hipship.grouping import grouped

_MAX_OPTIONS = 6  # that are tried for one header


def differences(
    old: HeaderIndex, new: HeaderIndex, header: str, successor: str | None, is_internal: IsInternal
) -> list[Difference]:
    """What only an unlikely choice of macros declares is compared with all that the new header may declare."""
    diff = partial(HeaderDiff, old_header=header, new_header=successor, is_internal=is_internal)
    overall = list(diff(old, new).differences())
    if successor is None:
        return overall
    before, after = _sites(old, header), _sites(new, successor)
    after += _moved(old, new, header, successor, overall)
    if not any(site.declaration.condition or site.header != successor for site in after) and not any(
        site.declaration.condition for site in before
    ):
        return overall
    found: dict[tuple[Declaration, object], Difference] = {}
    unseen = {site.declaration for site in before}
    compared, everywhere = set(), set(overall)
    for configuration in _configurations(old, new, header, successor):
        was, now = old.seen_by(configuration), new.seen_by(configuration)
        hidden = _hidden(was, header, before), _hidden(now, successor, after)
        if hidden in compared or old.branches.reading(header, configuration).error:
            continue
        compared.add(hidden)
        unseen.intersection_update(site.declaration for site in hidden[0])
        twins = grouped(hidden[1], lambda site: site.declaration.name)
        for one in diff(was, now).differences() if any(hidden) else overall:
            if one.old.kind is not Kind.MACRO or one.old.word not in configuration.macros:
                told = (
                    one
                    if one in everywhere
                    else _told(one, now, successor, twins.get(one.old.name, []), configuration)
                )
                found.setdefault((one.old, one.removed or one.aspect), told)
    rest = (one for one in overall if one.old in unseen and not _is_a_switch(one.old, new))
    return [*found.values(), *rest] if compared else overall


def condition_hiding(old: HeaderIndex, new: HeaderIndex, header: str, was: Declaration) -> str:
    """The test, false for every consumer, under which the line of a removed declaration still stands."""
    today = new.header(header)
    if today is None or not new.outlines[today].conditionals or was.word not in new.outlines[today].words:
        return ""
    before, after = lines_of(old, header), lines_of(new, today)
    text = "".join(before[was.line : was.line + 1]).strip()
    by_text = new.once(
        (condition_hiding, today), lambda: grouped(range(len(after)), lambda at: after[at].strip())
    )
    lines = by_text.get(text, []) if was.word in text else []
    hidden = (line for line in lines if new.branches.skips(today, line, None))
    tests = (new.branches.unmet_test(today, line, new.branches.first) for line in hidden)
    return next((test for test in tests if test not in ("0", "false")), "")


def _is_a_switch(was: Declaration, new: HeaderIndex) -> bool:
    """A macro that one option defined to turn on another, which the consumer can still define itself."""
    programs = new.branches.programs
    return was.kind is Kind.MACRO and was.word in programs.testers and programs.is_option(was.word)


def _sites(index: HeaderIndex, header: str) -> list[Site]:
    return [Site(header, one) for one in index.declarations(header) if one.kind is not Kind.NAMESPACE]


def _moved(
    old: HeaderIndex, new: HeaderIndex, header: str, successor: str, overall: Sequence[Difference]
) -> Iterator[Site]:
    """What the new header now takes from others."""
    settled = new.names(successor).keys() | {one.old.name for one in overall if one.removed}
    for name, (one, *_) in old.names(header).items():
        if (
            name not in settled
            and not one.is_member
            and one.kind not in (Kind.NAMESPACE, Kind.USING_NAMESPACE)
        ):
            yield from new.lookup(name, one.word, new.closure(successor))


def _hidden(view: HeaderIndex, header: str, sites: Sequence[Site]) -> tuple[Site, ...]:
    return tuple(
        site
        for site in sites
        if not view.shows(*site) or (site.header != header and site.header not in view.closure(header))
    )


def _configurations(
    old: HeaderIndex, new: HeaderIndex, header: str, successor: str
) -> Iterator[Configuration]:
    branches = old.branches
    for one in branches.configurations_for(header):
        if one.standing is not Standing.OPEN and (not one.is_c or _is_c(old.seen_by(one), header)):
            yield one
    first = branches.first
    if new.branches.reading(successor, first).borrowed - branches.reading(header, first).borrowed:
        yield first.alone()
    before, after = (
        {(one.name, one.condition) for one in index.declarations(source)}
        for index, source in ((old, header), (new, successor))
    )
    names = {name for name, _ in before} & {name for name, _ in after}
    words = {word for name, condition in before ^ after if name in names for word in tested_words(condition)}
    programs = branches.programs
    options = sorted(
        one for one in words & programs.testers.keys() if programs.is_option(one) and not is_reserved(one)
    )
    for name in options[:_MAX_OPTIONS]:
        yield first.defining(name, "1")
        if programs.has_default(name):
            yield first.defining(name, "0")


def _is_c(view: HeaderIndex, header: str) -> bool:
    return not any(
        one.kind in (Kind.NAMESPACE, Kind.USING)
        or one.template is not None
        or (one.kind is Kind.FUNCTION and (one.is_member or "device" in one.flags))
        for one in view.declarations(header)
    )


def _told(
    difference: Difference,
    view: HeaderIndex,
    header: str,
    twins: Sequence[Site],
    configuration: Configuration,
) -> Difference:
    """With the condition that is its cause, and the consumers that it concerns. `twins` are its hidden namesakes."""
    was = difference.old
    alike = [site for site in twins if site.declaration.reads_as(was)]
    if alike or not difference.removed:  # what is not gone has changed, unless it is one overload of several
        twins = alike if difference.removed or was.kind is Kind.FUNCTION else []
    if twins and (test := _unmet(view, header, twins[0], configuration)):
        verb = "defined" if was.kind is Kind.MACRO else "declared"
        text = f"is {verb} only if {test}, which does not hold for {configuration.name}"
        moved = f"moved to {twins[0].header}, and " * (twins[0].header != header)
        difference = Difference(was, difference.fit, moved + text, twins[0])
    elif difference.text and configuration != view.branches.first:
        difference = replace(difference, text=f"{difference.text}, for {configuration.name}")
    if configuration.standing is Standing.AUDITED or configuration.is_c:
        return difference
    return replace(difference, fit=min(difference.fit, Fit.DOUBTFUL))


def _unmet(view: HeaderIndex, header: str, site: Site, configuration: Configuration) -> str:
    """The test that hides a declaration, or the include that would lead to it."""
    branches, reach = view.branches, view.closure(header)
    if site.header in reach:
        return branches.unmet_test(site.header, site.declaration.line, configuration)
    graph = branches.programs.graph
    leading_there = reachable([site.header], lambda one: graph.includers[one] - reach) - reach
    lines = (
        (source, one.line)
        for source in sorted(reach)
        for one, to in graph.targets[source]
        if to in leading_there
    )
    return next((branches.unmet_test(source, line, configuration) for source, line in lines), "")
