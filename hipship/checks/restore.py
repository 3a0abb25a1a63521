"""The restore experiment: would a removed header work if it were simply put back?"""

from collections.abc import Iterator
from dataclasses import replace

from hipship.checks.check import Check, NotApplicable
from hipship.checks.comparison import Comparison
from hipship.cxx.parse.declarations import Kind
from hipship.findings import CompileStatus, Finding, finding_id
from hipship.options import Depth


def run(comparison: Comparison) -> Iterator[Finding]:
    from hipship.toolchain.probes import Probe

    old, compiler = comparison.old, comparison.compiler
    removed = {header: old.headers[header] for header in comparison.removed_headers if header in old.headers}
    if not removed:
        raise NotApplicable("no header was removed")
    probes = {header: Probe((header,)) for header in removed}
    # All at once and in place, so that they find each other as they did.
    tree = compiler.lay_out(comparison.new.with_headers(removed))
    restored = compiler.check(tree, list(probes.values()), "Compiling the removed headers, put back")
    failing = [
        probe for probe, outcomes in restored.items() if not all(outcome.passed for outcome in outcomes)
    ]
    controls = compiler.check(comparison.old_tree, failing, "Compiling the removed headers as they were")
    for header, probe in probes.items():
        result: dict[str, object] = {"status": "compiles", "error": None}
        if probe in controls:
            pairs = list(zip(controls[probe], restored[probe], strict=True))
            regressed = [now for was, now in pairs if was.passed and not now.passed]
            first = regressed[0] if regressed else next(was for was, _ in pairs if not was.passed)
            result = {"status": "fails" if regressed else "already-broken", "error": first.error}
        else:
            result["misleading"] = list(_misleading(comparison, header))
            if header in comparison.old_index.outlines:
                result["needs"] = sorted(comparison.old_index.closure(header) & removed.keys() - {header})
        finding = comparison.findings[finding_id("header-removed", header)]
        replacements = [
            _with_control(comparison, replacement) for replacement in finding.details["replacements"]
        ]
        finding = replace(
            finding, details={**finding.details, "replacements": replacements, "restore": result}
        )
        if not any(replacement["drop_in"] for replacement in replacements):
            finding = replace(finding, remedy=_remedy(result, bool(replacements)))
        yield finding


def _with_control(comparison: Comparison, replacement: dict[str, object]) -> dict[str, object]:
    """A replacement that compiles in the same way shows that a failure is the tree's and not the harness's."""
    results = [result for result in comparison.header_status if result.header == replacement["header"]]
    if not results:
        return replacement
    failed = next((result for result in results if result.status is not CompileStatus.PASS), None)
    return {
        **replacement,
        "control": {"status": "fails" if failed else "compiles", "error": failed and failed.error},
    }


def _misleading(comparison: Comparison, header: str) -> Iterator[str]:
    """Why a header that compiles might still be worse than none."""
    old, new = comparison.old_index, comparison.new_index
    if header not in old.outlines:
        return
    for replacement in comparison.replacements.get(header, [])[:1]:
        now = new.names(replacement.header)
        twice = [one.word for one in old.declarations(header) if "defined" in one.flags and one.name in now]
        if not replacement.drop_in:
            yield f"its replacement's interface differs ({replacement.differences[0]})"
        elif twice:
            yield f"its replacement defines {twice[0]} too, so no file could include both"
    libraries = comparison.new_binaries
    if libraries.libraries and not libraries.corrupt:
        from hipship.cxx.compare.linkage import Linkage

        if lacking := [one.word for one in Linkage(old).undefined(header, libraries)]:
            more = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
            yield f"no library defines {lacking[0]}{more}, so the failure would only move to link time"
    needed = sorted(old.closure(header).intersection(comparison.removed_headers) - {header})
    for source in (header, *needed):
        declared = old.declarations(source)
        abstract = {member.scope for member in declared if "pure" in member.flags}
        for one in declared:
            is_interface = one.kind is Kind.CLASS and one.name in abstract and "defined" in one.flags
            if is_interface and len(old.mentioning(one.word)) > 1 and not new.mentioning(one.word):
                what = f"{one.word} is" if source == header else f"it rests on {one.word},"
                yield f"{what} an interface that nothing in the new release implements"


def _remedy(result: dict[str, object], has_replacement: bool) -> str:
    otherwise = "tell users how to move" if has_replacement else "say in the changelog that it is gone"
    if result["status"] == "fails":
        return f"It cannot come back as it was: restore what it needs too, or {otherwise}."
    if result["status"] == "already-broken":
        return f"It did not compile alone before either: {otherwise}, or waive it."
    if result["misleading"]:
        return f"Restoring it alone would mislead: {otherwise}."
    if result.get("needs"):
        return f"It compiles if the removed headers that it includes come back too: restore them, or {otherwise}."
    return f"It compiles if put back: restore it, or {otherwise}."


CHECK = Check("restore", Depth.COMPILE, "Removed headers, put back into the new tree and compiled", run)
