"""Waivers: how they are written, which findings they excuse, and when they are stale."""

import difflib
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, Literal

from hipship.errors import InputError
from hipship.findings import Evidence, Excuse, Finding, Kind, Severity
from hipship.findings.causes import cause_ids
from hipship.gate.patterns import Selector
from hipship.options import Waiver

_REQUIRED = ("finding", "baseline", "reason", "author")
_KEYS = (*_REQUIRED, "expires")


Staleness = Literal["other-baseline", "expired", "unmatched"]


class StaleWaiver(Evidence, frozen=True):
    """The waiver, and why it excuses nothing."""

    why: Staleness
    baseline: str
    reason: str
    author: str
    expires: str | None


WAIVER_STALE = Kind(
    id="waiver-stale",
    title="Stale waivers",
    noun="stale waiver",
    remedy="Remove it, or correct it if it is still wanted.",
    evidence=(StaleWaiver,),
)


def parse_waivers(tables: Sequence[Mapping[str, Any]]) -> tuple[Waiver, ...]:
    """The `[[waivers]]` of hipship.toml."""
    return tuple(_parse(f"waiver {number} of the settings", table) for number, table in enumerate(tables, 1))


def _parse(where: str, table: Mapping[str, Any]) -> Waiver:
    for key in table:
        if key not in _KEYS:
            close = difflib.get_close_matches(key, _KEYS, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"it takes {', '.join(_KEYS)}"
            raise InputError(f"{where} has the unknown key {key!r}; {hint}")
    for key in _REQUIRED:
        if not isinstance(value := table.get(key, ""), str):
            raise InputError(f"{where}: write its {key} in quotes, since {value} is not text")
        if not value.strip():
            raise InputError(f"{where} has no {key}")
    finding, baseline, reason, author = (table[key].strip() for key in _REQUIRED)
    return Waiver(finding, baseline, reason, author, _date(where, table.get("expires")))


def _date(where: str, value: object) -> date | None:
    if value is None or isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    try:
        return datetime.fromisoformat(str(value).strip().replace("/", "-")).date()
    except ValueError:
        raise InputError(f"{where}: expires = {value!r} is not a date of the form 2027-03-31") from None


def waivable_selector(findings: Sequence[Finding]) -> Selector:
    """Of those that a waiver can match. Information needs no excuse, unless something follows from it."""
    causes = cause_ids(findings)
    audited = (finding for finding in findings if not WAIVER_STALE.matches(finding))
    return Selector([f for f in audited if f.severity is not Severity.INFO or f.id in causes])


def apply_waivers(
    findings: Sequence[Finding], waivers: Sequence[Waiver], baseline: Sequence[str], today: date
) -> tuple[dict[str, Excuse], list[Finding]]:
    """Excuses by finding id, and a finding for each stale waiver. `baseline` has the old release's names."""
    waivable = waivable_selector(findings if waivers else ())
    excuses: dict[str, Excuse] = {}
    stale: dict[str, Finding] = {}
    for waiver in waivers:
        if waiver.baseline not in baseline:
            actual = f"this one is {baseline[0]}" if baseline else "this audit has none"
            report = _stale(waiver, "other-baseline", f"is for the baseline {waiver.baseline}, and {actual}")
        elif waiver.expires and waiver.expires < today:
            report = _stale(waiver, "expired", f"expired on {waiver.expires}")
        elif matched := waivable.select(waiver.finding):
            expires = waiver.expires.isoformat() if waiver.expires else None
            for finding in matched:
                excuses.setdefault(finding.id, Excuse("waived", waiver.reason, waiver.author, expires))
            continue
        else:
            report = _stale(waiver, "unmatched", "matches no break or warning of this audit")
        stale[report.id] = report
    return excuses, list(stale.values())


def _stale(waiver: Waiver, why: Staleness, predicate: str) -> Finding:
    expires = waiver.expires.isoformat() if waiver.expires else None
    return WAIVER_STALE.finding(
        Severity.WARNING,
        waiver.finding,
        f"The waiver by {waiver.author} {predicate}.",
        StaleWaiver(why, waiver.baseline, waiver.reason, waiver.author, expires),
        id=WAIVER_STALE.id_of(waiver.finding, f"{waiver.baseline}\0{waiver.author}\0{waiver.expires}"),
    )
