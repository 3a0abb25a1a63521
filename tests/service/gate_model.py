"""The gate's rule and its promise, stated again from sets of header names. It imports nothing of hipship."""

from dataclasses import dataclass, field

FAULT = "conflict"  # Two packages fill one path differently: a break even in a first build.


@dataclass
class Build:
    id: int
    line: str
    version: tuple
    forms: dict  # The headers of each format or architecture. The first is in every build.
    faulty: bool
    release: str
    changelog: frozenset  # The headers that it names.
    built: bool = True
    withdrawn: bool = False
    afresh: bool = False
    # Of its gate, once that has a job.
    audited: bool = False
    old: "Build | None" = None
    strict: bool = False
    outcome: str | None = None  # "ran" or "crashed"
    internal: frozenset = frozenset()  # The policy under which it ran.

    def __hash__(self):
        return self.id


@dataclass
class Model:
    builds: list = field(default_factory=list)
    releases: list = field(default_factory=list)  # In the order of their release.
    pins: dict = field(default_factory=dict)  # By line.
    waivers: dict = field(default_factory=dict)  # By id: the baseline, the header or "*", and the last day.
    internal: frozenset = frozenset()  # The headers that the project's policy keeps from users.

    def breaks(self, old, new, strict=False):
        found = {FAULT} if new.faulty and (old is None or strict or not old.faulty) else set()
        return found | (lost_headers(old, new) - new.internal if old else set())

    def waive(self, waiver_id, old, name, expires):
        """It replaces the waiver of that name against that baseline."""
        self.waivers = {key: each for key, each in self.waivers.items() if each[:2] != (old, name)}
        self.waivers[waiver_id] = old, name, expires

    def is_waived(self, name, old=None):
        return any(old in (None, on) and what in (name, "*") for on, what, _ in self.waivers.values())

    def documented(self, build):
        return build.changelog if build.release == "minor" else frozenset()

    def open_breaks(self, old, new, strict=False):
        found = self.breaks(old, new, strict)
        return {name for name in found - self.documented(new) if not (old and self.is_waived(name, old))}

    def passed(self, build):
        return build.outcome == "ran" and not self.open_breaks(build.old, build, build.strict)

    def pass_stands(self, build):
        return (
            not build.withdrawn
            and self.passed(build)
            and not self.breaks(build.old, build) & self.documented(build)
            and self.baseline_stands(build)
        )

    def last_release(self, line, build):
        return next((b for b in reversed(self.releases) if b.line == line and b.id < build.id), None)

    def highest_release(self, build):
        others = [b for b in self.releases if b.line != build.line or b.id < build.id]
        return max(
            (b for b in others[::-1] if b.version <= build.version), key=lambda b: b.version, default=None
        )

    def fresh_start(self, line, build):
        starts = [
            b for b in self.builds if b.line == line and b.afresh and not b.withdrawn and b.id <= build.id
        ]
        return starts[-1] if starts else None

    def candidates(self, build):
        """Every baseline that serves, the best first, each with whether its own breaks count."""
        first = next((b for b in self.builds if b.built and not b.withdrawn and b.id < build.id), None)
        for line in (build.line, "main", *([first.line] if first else [])):
            pin = self.pins.get(line)
            if decided := (pin if pin and pin.id < build.id else self.last_release(line, build)):
                yield decided, False
                return
            start = self.fresh_start(line, build)
            for earlier in reversed(self.builds):
                in_reach = earlier.line == line and (start.id if start else 0) <= earlier.id < build.id
                if in_reach and self.pass_stands(earlier):
                    yield earlier, False
            if start:
                yield (None, False) if start is build else (start, True)
                return
            if release := self.highest_release(build):
                yield release, False
                return
            if first is None:
                break
        yield first, first is not None

    def baseline_stands(self, build):
        return any(old is build.old and build.strict >= strict for old, strict in self.candidates(build))

    def users_have(self, build):
        own, highest = self.last_release(build.line, build), self.highest_release(build)
        if own and highest and own.version == highest.version:
            return {own}
        return {own, highest} - {None} or {self.last_release("main", build)} - {None}

    def is_superseded(self, build):
        return any(b.line == build.line and b.id > build.id for b in self.releases)

    def version_is_taken(self, build):
        return any(
            (other.forms[form], other.faulty) != (headers, build.faulty)
            for other in self.releases
            for form, headers in build.forms.items()
            if other.version == build.version and form in other.forms and form != "tar"
        )

    def check_promise(self, build, listed):
        """For a build that can be released. `listed()` has the excuse on its page, by old build and header."""
        assert not build.withdrawn and not self.is_superseded(build) and not self.version_is_taken(build)
        assert self.passed(build) and self.baseline_stands(build) and build.internal == self.internal
        for release in self.users_have(build):
            for name in self.breaks(release, build):
                true_excuses = {
                    "waived": self.is_waived(name, release),
                    "documented": name in self.documented(build),
                    "pinned": build.old in self.pins.values(),
                    "afresh": self.fresh_start(build.line, build) is not None,
                }
                assert true_excuses.get(listed().get((release.id, name))), (
                    f"{name} of build {release.id} is lost"
                )
        if not (self.releases or self.pins or any(b.afresh for b in self.builds)):
            # Nobody has anything yet, and still no sequence of builds excuses a break.
            first = next(b for b in self.builds if b.built and not b.withdrawn)
            lost = (first_form(first) - first_form(build)) | ({FAULT} if build.faulty else set())
            assert all(self.is_waived(name) for name in lost - self.documented(build) - self.internal)


def first_form(build):
    return next(iter(build.forms.values()))


def lost_headers(old, new):
    return {
        name
        for form in {*old.forms, *new.forms}
        for name in old.forms.get(form, first_form(old)) - new.forms.get(form, first_form(new))
    }
