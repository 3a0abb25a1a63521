"""Goes through a consumer's units, and gathers what each of them meets in the new release."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from hipship.checks.side import AuditSide
from hipship.consumers.model import Consumer, Language, Unit
from hipship.consumers.resolving.causes import Causes
from hipship.consumers.resolving.hits import Hit
from hipship.consumers.resolving.journal import Journal
from hipship.consumers.resolving.judged_files import JudgedFile
from hipship.consumers.resolving.judging import Judge, Side, Verdict
from hipship.consumers.resolving.lookup import Names
from hipship.consumers.resolving.own_code import OwnCode, ScanIndex
from hipship.consumers.resolving.prerequisites import Prerequisites
from hipship.consumers.resolving.scanner import scan, scan_directive
from hipship.consumers.resolving.syntax import Reference, Role, Scan
from hipship.consumers.resolving.text import Text, balanced
from hipship.consumers.resolving.translation import Entry, Translation, Translator
from hipship.cxx.parse.configurations import Configuration, Standing, configurations_of
from hipship.cxx.parse.include_graph import reachable
from hipship.findings import Finding
from hipship.findings.consumers import ConsumerFile, FileState
from hipship.options import AuditOptions

_Reading = tuple[str, frozenset[int]]  # a file, and the branches of it that are skipped
_Readings = tuple[str, frozenset[int] | None, frozenset[int] | None]  # of a header, with each release


@dataclass
class Resolution:
    hits: list[Hit]
    files: list[ConsumerFile]  # the units that are not known to work
    unread: list[str]  # those of them that are nested too deeply


def resolve(old: AuditSide, new: AuditSide, consumer: Consumer, findings: Sequence[Finding]) -> Resolution:
    resolver = _Resolver(old, new, consumer, Causes(old, new, findings))
    hits: dict[Hit, list[str]] = defaultdict(list)
    files, unread = [], []
    for unit in consumer.units:
        try:
            found, before, stays = resolver.judge(unit)
        except RecursionError:
            files.append(ConsumerFile(unit.path, FileState.NOT_CHECKED, "Its code is nested too deeply."))
            unread.append(unit.path)
            continue
        sure = [hit for hit in found if hit.units]
        for hit in found:
            hits[replace(hit, units=())] += hit.units if not stays else ()
        if before and (stays or sure):
            files.append(before)
        elif sure:
            # A namespace that is gone has no finding of its own. The names that the unit takes from it have.
            scopes = tuple(f"{hit.meant}::" for hit in sure if not hit.cause)
            inside = [hit for hit in found if hit.meant.startswith(scopes)]
            causes = list(dict.fromkeys(hit.cause for hit in (*inside, *sure) if hit.cause))
            place = f"{sure[0].file}:{sure[0].line}"
            files.append(ConsumerFile(unit.path, FileState.BROKEN, sure[0].reason, place, causes))
    for path in consumer.files.keys() - resolver.read - {f"{one}.in" for one in consumer.generated}:
        with suppress(RecursionError):  # no unit includes it, so it breaks none
            for hit in resolver.judge(Unit(path))[0]:
                hits[replace(hit, units=())] += ()
    merged = [replace(hit, units=tuple(dict.fromkeys(units))) for hit, units in hits.items()]
    broken = {(hit.file, hit.line, hit.span, hit.cause) for hit in merged if hit.units}
    kept = (hit for hit in merged if hit.units or (hit.file, hit.line, hit.span, hit.cause) not in broken)
    ordered = sorted(
        (hit for hit in kept if hit.units or hit.cause), key=lambda hit: (hit.file, hit.line, hit.span)
    )
    return Resolution(ordered, sorted(files, key=lambda file: file.path), unread)


def _configurations(options: AuditOptions, unit: Unit) -> list[Configuration]:
    """One for each pass of its compiler."""
    is_c = unit.language is Language.C
    stated = [flag.removeprefix("-std=") for flag in unit.flags if flag.startswith("-std=")]
    standards = tuple(std for std in stated if ("++" in std) != is_c)[-1:]
    own = replace(
        options,
        targets=("host",) if unit.language is Language.CXX else options.targets or unit.targets[:1],
        standards=standards or tuple(std for std in options.standards if ("++" in std) != is_c),
        setup=replace(options.setup, flags=(*options.setup.flags, *unit.flags)),
    )
    return [
        one
        for one in configurations_of(own)
        if one.is_c == is_c and (is_c or one.standing is Standing.AUDITED)
    ]


@dataclass(eq=False)
class _Resolver:
    old: AuditSide
    new: AuditSide
    consumer: Consumer
    causes: Causes
    read: set[str] = field(default_factory=set)
    _scans: dict[_Reading, list[Scan]] = field(default_factory=dict)
    scan_index: ScanIndex = field(default_factory=ScanIndex)
    judged: dict[tuple[Scan, int], JudgedFile] = field(default_factory=dict)  # with the number of the pass
    _differing: dict[_Readings, frozenset[str]] = field(default_factory=dict)
    _configurations: dict[Unit, list[Configuration]] = field(default_factory=dict)

    @cached_property
    def texts(self) -> dict[str, Text]:
        return {path: Text(file) for path, file in self.consumer.files.items()}

    @cached_property
    def _translators(self) -> tuple[Translator, Translator]:
        old, new = self.old.index, self.new.index
        return Translator(self.texts, old, new), Translator(self.texts, new, old)

    @cached_property
    def prerequisites(self) -> tuple[Prerequisites, Prerequisites]:
        return Prerequisites(self.old.index), Prerequisites(self.new.index)

    def judge(self, unit: Unit) -> tuple[list[Hit], ConsumerFile | None, bool]:
        """Its hits, a fault that it had with the old release, and whether it has that with the new one too."""
        flags = replace(unit, path="", include_dirs=())
        if flags not in self._configurations:
            self._configurations[flags] = _configurations(self.new.options, unit)
        hits: list[Hit] = []
        faults: list[tuple[bool, ConsumerFile]] = []
        seen = []
        for number, configuration in enumerate(self._configurations[flags]):
            before, after = (one.translate(unit, configuration) for one in self._translators)
            self.read.update(before.own, after.own)
            if (reach := (before.own, before.headers, after.own, after.headers)) not in seen:
                seen.append(reach)
                one = _Pass(self, unit, number, before, after)
                hits += one.hits()
                faults += one.old_faults()
        stays, fault = max(faults, key=lambda one: one[0], default=(False, None))
        return hits, fault, stays

    def scans(self, path: str, skipped: Iterable[int]) -> list[Scan]:
        """Of its code, and then of each directive that holds names."""
        key = path, frozenset(skipped)
        if key not in self._scans:
            text = self.texts[path]
            directives = (
                one for one in text.directive_tokens(key[1]) if one[0].text.startswith(("if", "el", "def"))
            )
            self._scans[key] = [
                scan(text.code(key[1])),
                *(scan_directive(balanced(one)) for one in directives),
            ]
            self.scan_index.add(self._scans[key][0])
        return self._scans[key]

    @cached_property
    def _words_of_causes(self) -> set[str]:
        return {*self.causes.by_word, *self.causes.for_subclasses, *self.causes.ignored_macros}

    def differing(self, before: Translation, after: Translation) -> list[set[str]]:
        """The words whose declarations the two may not read alike. Only these need looking up."""
        self.old.index.load(before.headers)
        self.new.index.load(after.headers)
        found = []
        for header in before.headers.keys() | after.headers.keys():
            was, now = (
                frozenset(one.headers[header].skipped) if header in one.headers else None
                for one in (before, after)
            )
            if (header, was, now) not in self._differing:
                changed = self._readings(self.old, header, was) ^ self._readings(self.new, header, now)
                self._differing[header, was, now] = frozenset(word for word, *_ in changed)
            found.append(self._differing[header, was, now])
        return [self._words_of_causes, _union(frozenset(found))]

    def _readings(
        self, side: AuditSide, header: str, skipped: frozenset[int] | None
    ) -> set[tuple[str, str, object]]:
        if skipped is None:
            return set()
        branch_at = side.index.outlines[header].branch_at
        declared = side.index.declarations(header)
        return {(one.word, one.scope, one.reading) for one in declared if branch_at(one.line) not in skipped}


@dataclass(eq=False)
class _Pass:
    """One unit in one configuration."""

    resolver: _Resolver
    unit: Unit
    number: int
    before: Translation
    after: Translation

    def _scans(self, translation: Translation) -> dict[str, list[Scan]]:
        return {path: self.resolver.scans(path, visit.skipped) for path, visit in translation.own.items()}

    @cached_property
    def _old_scans(self) -> dict[str, list[Scan]]:
        return self._scans(self.before)

    @cached_property
    def _judge(self) -> Judge:
        old, new = self.resolver.old.index, self.resolver.new.index
        was, now = (
            OwnCode(self.resolver.scan_index, (found[0] for found in one.values()))
            for one in (self._old_scans, self._scans(self.after))
        )
        journal = Journal()
        before = Side(Names(old, self.before, was, journal))
        after = Side(Names(new, self.after, now, journal))
        whole = Side(Names(old, None, was, journal))
        return Judge(before, after, whole, self.resolver.causes)

    def hits(self) -> list[Hit]:
        """In the order in which the compiler meets them."""
        found = (*self._includes(), *self._names())
        return sorted(found, key=lambda hit: self.after.position(hit.file, hit.line))

    def _includes(self) -> Iterator[Hit]:
        causes = self.resolver.causes
        had = {fault.header for fault in self.before.faults}
        for fault in self.after.faults:
            if fault.header not in had:
                found = causes.of_include(fault.header, is_c=False)
                yield self._at(fault.at, found[0] if found else None, f"{fault.reason}." * fault.is_sure)
        for entry in self.after.entries:
            header = self.resolver.old.index.header(entry.include.name)
            for name in dict.fromkeys(filter(None, (entry.include.name, header))):
                for finding in causes.of_include(name, entry.file.endswith((".c", ".h"))):
                    yield self._at(entry, finding, "")

    def _at(self, entry: Entry, cause: Finding | None, reason: str) -> Hit:
        name, line = entry.include.name, entry.include.line
        text = self.resolver.texts[entry.file].lines[line]
        start = max(0, text.find(name, text.find("include") + len("include")))
        span, units = (start, start + len(name)), (self.unit.path,) * bool(reason)
        return Hit(
            entry.file,
            line,
            span,
            name,
            cause.id if cause else None,
            reason or _said(cause),
            units,
            is_include=True,
        )

    def _names(self) -> Iterator[Hit]:
        words = self.resolver.differing(self.before, self.after)
        aliases = defaultdict(list)
        for code, *_ in self._old_scans.values():
            for alias, target in code.aliases:
                aliases[target].append(alias)
        targets = [word for some in words for word in aliases.keys() & some]
        words.append(reachable(targets, lambda word: aliases.get(word, ())))
        for path, scans in self._old_scans.items():
            if (visit := self.after.own.get(path)) is None:
                continue
            if (key := (scans[0], self.number)) not in self.resolver.judged:
                self.resolver.judged[key] = JudgedFile(scans)
            for reference, verdict in self.resolver.judged[key].verdicts(self._judge, words):
                if reference.source.code.tokens[reference.path.start].branch not in visit.skipped:
                    yield self._hit(path, reference, verdict)

    def _hit(self, path: str, reference: Reference, verdict: Verdict) -> Hit:
        tokens, parts = reference.source.code.tokens, reference.path.parts
        last = tokens[parts[verdict.part].at]
        first = verdict.part
        while (
            first
            and parts[first - 1].at == parts[first].at - 2
            and tokens[parts[first - 1].at].line == last.line
        ):
            first -= 1
        opening = tokens[parts[first].at if first else reference.path.start]
        span = (
            (opening if opening.line == last.line else tokens[parts[first].at]).column,
            last.column + len(last.text),
        )
        is_sure = bool(verdict.reason) and self._is_compiled(path, reference, verdict.needs_instance)
        return Hit(
            path,
            last.line,
            span,
            self.resolver.texts[path].lines[last.line][slice(*span)],
            verdict.cause.id if verdict.cause else None,
            f"{verdict.reason}." if verdict.reason else _said(verdict.cause),
            (self.unit.path,) * is_sure,
            header=verdict.header,
            meant=verdict.meant,
        )

    def _is_compiled(self, path: str, reference: Reference, needs_instance: bool) -> bool:
        """Whether the compiler surely looks at it, with both releases."""
        code, at = reference.source.code, reference.path.start
        is_read = all(one.own[path].surely_reads(code.tokens[at].branch) for one in (self.before, self.after))
        if not is_read or not code.is_whole or reference.source is not self._old_scans[path][0]:
            return False
        template = reference.scope.template
        if needs_instance and template is not None and template not in self._instantiated:
            return False
        return not any(
            code.partner[one.path.end] > at > one.path.end
            for word in self._dropping_macros & reference.source.by_word.keys()
            for one in reference.source.by_word[word]
            if one.arguments is not None
        )

    @cached_property
    def _dropping_macros(self) -> set[str]:
        """Those that may not hand an argument on as code."""
        found = set()
        for name, (_, macro) in (*self.before.macros.items(), *self.after.macros.items()):
            body = ["", *macro.body.split(), ""]
            plain = {
                word
                for a, word, b in zip(body, body[1:], body[2:], strict=False)
                if a not in ("#", "##") and b != "##"
            }
            if not plain.issuperset(
                one.removesuffix("...") or "__VA_ARGS__" for one in macro.parameters or ()
            ):
                found.add(name)
        return found

    @cached_property
    def _instantiated(self) -> set[str]:
        """The consumer's function templates that its other code calls."""
        scans = [found[0] for found in self._old_scans.values()]
        templates = {one.scope.template for each in scans for one in each.ending_at.values()} - {None, ""}
        called: defaultdict[str, list[str]] = defaultdict(list)
        declared = Counter(
            key.rpartition("::")[2] for one in scans for key, each in one.declared.items() for _ in each
        )
        for one in scans:
            for name in one.by_word.keys() & templates:
                for use in (
                    one.by_word[name] if declared[name] == 1 else ()
                ):  # of overloads, any may be called
                    if use.arguments is not None and use.role is Role.NAME and use.scope.template != "":
                        called[use.scope.template or ""].append(name)
        return reachable([""], called.__getitem__) - {""}

    def old_faults(self) -> Iterator[tuple[bool, ConsumerFile]]:
        """Each with whether the new release has it too."""
        stays = {fault.header for fault in self.after.faults}
        for fault in self.before.faults:
            if fault.is_sure:
                yield fault.header in stays, self._already_broken(fault.reason, fault.at)
        own = [found[0] for found in self._old_scans.values()]
        was, now = self.resolver.prerequisites
        for header, name in was.unmet(self.before, own):
            reason = f"{header} uses {name}, and nothing that this file includes declares it"
            yield (header, name) in now.unmet(self.after, own), self._already_broken(reason, None)
        if reason := was.lacks_standard_header(self.before):
            reason = f"It fails with the new release, and may with the old: {reason}."
            yield False, ConsumerFile(self.unit.path, FileState.NOT_CHECKED, reason)

    def _already_broken(self, reason: str, at: Entry | None) -> ConsumerFile:
        place = f"{at.file}:{at.include.line}" if at else None
        return ConsumerFile(self.unit.path, FileState.ALREADY_BROKEN, f"{reason}.", place)


@lru_cache(maxsize=4)  # one unit after another reads the same headers
def _union(sets: frozenset[frozenset[str]]) -> set[str]:
    return set().union(*sets)


def _said(cause: Finding | None) -> str:
    return f"{cause.subject}: {cause.message}" if cause else ""
