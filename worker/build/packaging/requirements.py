"""Settle what each package of one format requires: what it states, what it links, and what the recipe says."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from hipship.recipe import DependencyRules
from hipship.recipe.dependencies import Relation, Requirement, parse_addition, split_requirement
from worker.build.model import Plan
from worker.build.packaging.contents import LIBRARY_NAME, Contents, main_package
from worker.build.packaging.siblings import Siblings
from worker.build.packaging.suppliers import find_suppliers

# What rpm writes after a library's name, with a symbol version, or after a package's. Then dpkg's.
_MARKS = re.compile(r"\([^()]*\)\(64bit\)$|\((?:x86|aarch|ppc)-64\)$|:(?:any|native|amd64|arm64|ppc64el)$")


class Requirements:
    """It remembers which of the recipe's rules matched, so call `note_unused` last."""

    def __init__(
        self,
        package_format: str,
        packages: Sequence[Contents],
        project: str,
        plan: Plan,
        note: Callable[[str], None],
    ) -> None:
        self._format, self._note = package_format, note
        self._rules: DependencyRules = getattr(plan.recipe.dependencies, package_format)
        self._main = main_package(packages, project)
        self._holders = {library: package for package in reversed(packages) for library in package.libraries}
        outside = {library for package in packages for library in package.linked} - self._holders.keys()
        architecture = next((package.architecture for package in packages if package.linked), "")
        self._suppliers = find_suppliers(
            set(filter(LIBRARY_NAME.fullmatch, outside)), package_format, architecture, plan
        )
        self._siblings = Siblings(package_format, architecture, plan)
        self._used: set[tuple[str, str]] = set()

    def of(self, package: Contents, stated: Iterable[Requirement]) -> list[Requirement]:
        found = self._with_libraries(package, list(stated))
        required = _names(found)
        found += [
            one for one in self._siblings.needed_to_compile(package) if required.isdisjoint(_names([one]))
        ]
        found = self.rewritten(found)
        for entry in self._rules.add:
            pattern, added = parse_addition(entry)
            if fnmatchcase(package.name, pattern) if pattern else package.name == self._main:
                self._used.add(("add", entry))
                found += added
        # A pattern may match the very package that its entry names.
        return [one for one in dict.fromkeys(found) if [relation.name for relation in one] != [package.name]]

    def rewritten(self, stated: Iterable[Requirement]) -> list[Requirement]:
        changed = (tuple(new for old in one for new in self._replacement(old)) for one in stated)
        return list(dict.fromkeys(filter(None, changed)))

    def note_unused(self) -> None:
        rules = self._rules
        for key, entries in (("add", rules.add), ("drop", rules.drop), ("rename", rules.rename)):
            for entry in entries:
                if (key, entry) not in self._used:
                    what = "package" if key == "add" else "requirement"
                    self._note(f"dependencies.{self._format}.{key}: {entry!r} matched no {what}.")

    def _with_libraries(self, package: Contents, found: list[Requirement]) -> list[Requirement]:
        unknown = []
        for library in package.linked:
            required = _names(found)
            if holder := self._holders.get(library):
                if required.isdisjoint((library, holder.name)):
                    found.append((Relation(holder.name, "=", holder.version),))
            elif _matching(library, (*self._rules.drop, *self._rules.rename)):
                found.append((Relation(library),))
            elif not (supplier := self._siblings.supplier(library) or self._suppliers.get(library)):
                unknown.append(library)
            elif supplier.declared:
                found += [one for one in supplier.declared if required.isdisjoint(_names([one]))]
            else:
                self._note(
                    f"{package.name} needs {library} from {supplier.package}, which declares no SONAME, "
                    f"so the {self._format.upper()} depends on that package by name."
                )
                found = [one for one in found if library not in _names([one])]
                found += [] if supplier.package in required else [(Relation(supplier.package),)]
        self._note_unknown(package, unknown, _names(found))
        return found

    def _note_unknown(self, package: Contents, libraries: Sequence[str], required: set[str]) -> None:
        kind = self._format.upper()
        for outcome, listed in (
            ("requires each by its SONAME", [library for library in libraries if library in required]),
            ("has no dependency for that", [library for library in libraries if library not in required]),
        ):
            if listed:
                example = listed[0] if len(listed) == 1 else "LIBRARY"
                self._note(
                    f"{package.name} links {', '.join(listed)}. The build's system does not say which {kind} holds "
                    f"that, so this {kind} {outcome}. A recipe can name the package: "
                    f'dependencies.{self._format}.rename = {{"{example}" = "PACKAGE"}}'
                )

    def _replacement(self, old: Relation) -> Requirement:
        if patterns := _matching(old.name, self._rules.drop):
            self._used |= {("drop", pattern) for pattern in patterns}
            return ()
        if patterns := _matching(old.name, self._rules.rename):
            # The service's database need not keep the order of a table's keys.
            pattern = max(patterns, key=lambda one: (len(one.replace("*", "")), one))
            self._used.add(("rename", pattern))
            new = split_requirement(self._rules.rename[pattern])
            return tuple(one if one.operator else old._replace(name=one.name) for one in new)
        return (old,)


def _matching(name: str, patterns: Iterable[str]) -> list[str]:
    return [one for one in patterns if fnmatchcase(name, one) or fnmatchcase(_MARKS.sub("", name), one)]


def _names(requirements: Iterable[Requirement]) -> set[str]:
    return {_MARKS.sub("", relation.name) for one in requirements for relation in one}
