"""The gate's player, with a dependent project, release sets and changes of policy among its actions."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import update

from hipship.options import AuditOptions, Depth
from hipship.policy import Policy
from hipship.recipe import Recipe
from hipship.service import builds, releases
from hipship.service.audits import runs
from hipship.service.audits.gates import list_companions
from hipship.service.builds import submissions
from hipship.service.projects import change_project, create_project
from hipship.service.release_sets import deciding, get_set
from hipship.service.release_sets.auditing import prepare_audit
from hipship.service.release_sets.breaks import list_breaks
from hipship.service.release_sets.requesting import NewSet, request_set
from hipship.service.standing import State
from hipship.store.set_tables import ReleaseSet, SetState
from tests.service.gate_model import first_form, lost_headers
from tests.service.gate_player import HEADERS, Player
from tests.support.history import real_report


@dataclass(frozen=True)
class Dependent:
    id: int
    includes: str  # One of the library's headers.


class SetPlayer(Player):
    lengths = (10, 14, 20)

    def __init__(self, table, seed):
        super().__init__(table, seed)
        self.user = f"user{seed}"
        create_project(self.store, self.user, Recipe(depends_on=[self.name]), depth=Depth.FILES)
        self.dependents, self.released_dependent = [], None
        self.last_sets = {}  # By line: the library's build in its last set.
        self.had = {}  # By build: the releases that users have, before the present action.
        self.compared = {}  # By release: those that users had when it was released.
        self.undecided, self.refused, self.released_sets = [], None, 0

    def actions(self):
        return super().actions() | {
            self.waive: 6,
            self.release: 2,
            self.change_policy: 2,
            self.upload_dependent: 2,
            self.ask_for_set: 10,
            self.decide_set: 4,
        }

    def play(self):
        try:
            super().play()
        finally:
            with self.store.write() as session:  # So that later sequences do not carry these projects.
                session.execute(update(ReleaseSet).values(state=SetState.REFUSED))

    def check(self):
        for build in self.model.releases:
            self.compared.setdefault(build, self.had.get(build))
        self.had = {build: self.model.users_have(build) for build in self.model.builds}
        super().check()

    def change_policy(self):
        self.model.internal = frozenset(self.chance.sample(HEADERS, self.chance.choice([0, 1, 2])))
        change_project(self.store, self.name, {}, policy=Policy(internal_names=sorted(self.model.internal)))
        return self.model.internal

    def upload_dependent(self):
        header = self.chance.choice(HEADERS)
        files = {"usr/include/user/user.h": f"#include <lib/{header}.h>\n"}
        package = self.table.package("user", "all", (1, len(self.dependents), 0), files)
        build = submissions.add_upload(self.store, self.user, [package], label="x")
        gate = builds.read_build(self.store, build.id).gate
        with self.store.read() as session:
            beside = [each.id for each in list_companions(session, gate).values()]
        for audit_id in (*beside, gate.id):
            job = runs.start_audit(self.store, audit_id)
            runs.finish_audit(self.store, audit_id, real_report(self.store, job, self.table.folder))
        self.dependents.append(Dependent(build.id, header))
        if self.chance.random() < 0.6:
            releases.release_build(self.store, build.id, by="m")
            self.released_dependent = self.dependents[-1]
        return self.dependents[-1], self.released_dependent

    def ask_for_set(self):
        chance, waived = self.chance, []
        if self.refused and chance.random() < 0.4:
            (lib, user, line, drop), waived = self.refused
            waived = [each for each in waived if chance.random() < 0.8]
        else:
            user = self.dependents[-1] if self.dependents and chance.random() < 0.4 else None
            lib = None if user and chance.random() < 0.4 else self.any_build(State.READY, State.RELEASED)
            absent = [name for name, member in ((self.name, lib), (self.user, user)) if not member]
            line, drop = chance.choice(self.lines), absent if chance.random() < 0.2 else []
        asked = NewSet(
            builds=[each.id for each in (lib, user) if each],
            line=line,
            drop=drop,
            waivers=[{"finding": each.id, "reason": "Agreed."} for each in waived],
        )
        self.undecided.append((request_set(self.store, asked, by="m").id, (lib, user, line, drop), waived))
        self.log.append(("asked", asked))
        return self.decide_set() if chance.random() < 0.7 else None

    def decide_set(self):
        set_id, request, waived = self.undecided.pop(0)
        with tempfile.TemporaryDirectory(dir=self.table.folder) as folder:
            started = deciding.start_set(self.store, set_id)
            report = prepare_audit(self.store, started, Path(folder), AuditOptions())()
        deciding.decide_set(self.store, set_id, report)
        with self.store.read() as session:
            decided = get_set(session, set_id)
        self.log.append(("decided", set_id, decided.reason))
        if decided.state is SetState.RELEASED:
            self.check_set(decided, *request, waived)
        else:  # The next check would find the library's build released, if it were.
            self.refused = request, list_breaks(decided)
        return set_id

    def check_set(self, decided, lib, user, line, drop, waived):
        model, last_lib = self.model, self.last_sets.get(line)
        had = [last_lib] if last_lib else []
        if lib and lib not in model.releases:
            assert self.states[lib] is State.READY  # The last check held it to the promise.
            had += [each for each in self.had[lib] if each.line == lib.line]
            self.compared[lib] = self.had[lib]
            model.releases.append(lib)
        self.released_dependent = user or self.released_dependent
        lib = lib or (self.present_release(line) if self.name not in drop else None)
        user = user or (self.released_dependent if self.user not in drop else None)
        assert {each.build_id for each in decided.libraries} == {each.id for each in (lib, user) if each}

        if lib and last_lib:
            since = model.releases[model.releases.index(last_lib) :]
            pairs = [(old, new) for new in since[1:] for old in self.compared[new] if old in since]
            shown = {name for old, new in pairs for name in lost_headers(old, new)}
            for name in lost_headers(last_lib, lib) - shown:
                assert f"lib/{name}.h" in {each.subject for each in waived}, f"the set loses {name} unseen"
        if (
            lib
            and user
            and user.includes in {name for old in had for name in first_form(old) - first_form(lib)}
        ):
            assert any(each.broken == self.user for each in waived), "the set breaks its dependent unseen"
        self.last_sets[line] = lib
        self.released_sets += 1

    def present_release(self, line):
        ranked = sorted(self.model.releases, key=lambda each: (each.line == line, each.line == "main"))
        return ranked[-1] if ranked else None
