"""Give a CPack project's packages the recipe's version and release, and names that rpm and dpkg take."""

import re
from dataclasses import dataclass

from worker.build.model import Plan
from worker.build.packaging.cpack_config import Variables, is_on
from worker.build.packaging.identity import NO_VERSION, archive_version, deb_name, release_of

_DIST = "%{?dist}"
_RELATIONS = (
    r"_PACKAGE_(?:REQUIRES\w*|(?:PRE)?DEPENDS|PROVIDES|RECOMMENDS|SUGGESTS|SUPPLEMENTS|ENHANCES"
    r"|CONFLICTS|OBSOLETES|BREAKS|REPLACES)"
)
_PLAIN_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+~-]*")
# A package's name may stand before one of these, and at the start.
_AFTER_SEPARATOR = r"(?<![^\s,;|(])"


@dataclass(frozen=True)
class Number:
    epoch: str
    """With its colon, or empty."""
    version: str
    release: str

    def __str__(self) -> str:
        return f"{self.epoch}{self.version}-{self.release}"


def identity_variables(kind: str, own: Variables, is_rocm: bool, plan: Plan) -> dict[str, str]:
    """What to set over the project's `own` variables. `kind` is RPM or DEBIAN, as in their names."""
    old, new = _own_number(kind, own), package_number(kind, own, is_rocm, plan)
    usual_name, zero = ("RPM-DEFAULT", "0%{nil}") if kind == "RPM" else ("DEB-DEFAULT", "00")
    names = package_names(kind, own)
    valid = {name: _rpm_name(name) if kind == "RPM" else deb_name(name) for name in names.values()}
    changed = {
        # CPack works in a folder of this name, and rpmbuild cannot where it has a space.
        "CPACK_PACKAGE_FILE_NAME": _file_name(own.get("CPACK_PACKAGE_FILE_NAME", "")),
        # To CPack, 0 is as good as unset.
        f"CPACK_{kind}_PACKAGE_VERSION": zero if new.version == "0" else new.version,
        f"CPACK_{kind}_PACKAGE_RELEASE": zero if new.release == "0" else new.release,
        f"CPACK_{kind}_PACKAGE_EPOCH": new.epoch.rstrip(":"),
        f"CPACK_{kind}_FILE_NAME": usual_name,
        **{f"{prefix}_PACKAGE_NAME": valid[name] for prefix, name in names.items()},
    }
    # A file name of the project's own making has its own version in it. rocm-cmake's has its release.
    keeps_file_names = not (is_rocm or plan.recipe.release or new.version != old.version)
    provided = {
        name
        for key, text in own.items()
        if re.fullmatch(rf"CPACK_{kind}(_.+)?_PACKAGE_PROVIDES", key)
        for name in re.findall(r"(?:^|,)\s*([^\s,(=]+)", text)
    }
    for key, text in own.items():
        if re.fullmatch(rf"CPACK_{kind}(_.+)?_FILE_NAME", key):
            is_kept = keeps_file_names and _PLAIN_FILE_NAME.fullmatch(text)
            changed[key] = text if is_kept else usual_name
        elif re.fullmatch(rf"CPACK_{kind}(_.+)?{_RELATIONS}", key):
            for name in sorted(valid.keys() | provided, key=len, reverse=True):
                text = _renumbered(text, name, old, new, whole=kind == "DEBIAN" and name in valid)
                text = re.sub(
                    rf"(?i){_AFTER_SEPARATOR}{re.escape(name)}(?![\w.+-])", valid.get(name, r"\g<0>"), text
                )
            changed[key] = text
    return changed


def package_number(kind: str, own: Variables, is_rocm: bool, plan: Plan) -> Number:
    old = _own_number(kind, own)
    return Number(old.epoch, plan.version(old.version or NO_VERSION), _release(kind, old, own, is_rocm, plan))


def components(own: Variables) -> list[str]:
    return [name for name in own.get("CPACK_COMPONENTS_ALL", "").split(";") if name]


def package_names(kind: str, own: Variables) -> dict[str, str]:
    """Each name that a package can get, by how its variables start, such as CPACK_RPM_DEVEL."""
    base = own.get(f"CPACK_{kind}_PACKAGE_NAME") or own.get("CPACK_PACKAGE_NAME", "").lower()
    groups = [name for key, name in own.items() if re.fullmatch(r"CPACK_COMPONENT_.+_GROUP", key) and name]
    main = own.get(f"CPACK_{kind}_MAIN_COMPONENT", "").upper()
    names = {f"CPACK_{kind}": base}
    for part in (*components(own), *groups):
        prefix = f"CPACK_{kind}_{part.upper()}"
        stated = own.get(f"{prefix}_PACKAGE_NAME") or own.get(f"CPACK_{kind}_{part}_PACKAGE_NAME")
        names[prefix] = base if part.upper() == main else stated or f"{base}-{part}"
    return names


def _own_number(kind: str, own: Variables) -> Number:
    epoch, release = (own.get(f"CPACK_{kind}_PACKAGE_{field}", "") for field in ("EPOCH", "RELEASE"))
    version = own.get(f"CPACK_{kind}_PACKAGE_VERSION", "")
    # Older projects write all three in the one variable.
    if not release and (whole := re.fullmatch(r"(?:([0-9]+):)?([^:]+?)(?:-([0-9][^-]*))?", version)):
        epoch, version, release = whole[1] or epoch, whole[2], whole[3] or ""
    return Number(epoch and f"{epoch}:", version or own.get("CPACK_PACKAGE_VERSION", ""), release)


def _release(kind: str, old: Number, own: Variables, is_rocm: bool, plan: Plan) -> str:
    """rocm-cmake leaves the release to whoever builds, and falls back on a hash, which has no order."""
    key = f"CPACK_{kind}_PACKAGE_RELEASE"
    is_given = key in plan.env or any(re.match(f"-D{key}[:=]", one) for one in plan.recipe.cmake_options)
    theirs = (old.release or plan.env.get(key, "")) if is_given or not is_rocm else ""
    invalid = r"[^A-Za-z0-9_+~]+" if kind == "RPM" else r"[^A-Za-z0-9+~]+"
    # The odd pieces are rpm's macros.
    pieces = re.split(r"(%\{\??\w+\})", theirs.replace(_DIST, ""))
    kept = "".join(
        piece if number % 2 and kind == "RPM" else re.sub(invalid, ".", piece)
        for number, piece in enumerate(pieces)
    )
    release = plan.release(old.version or NO_VERSION) or kept.strip(".") or release_of(plan)
    is_appended = is_on(own, "CPACK_RPM_PACKAGE_RELEASE_DIST")
    return release + (_DIST if kind == "RPM" and _DIST in old.release and not is_appended else "")


def _renumbered(relations: str, name: str, old: Number, new: Number, *, whole: bool) -> str:
    """`whole`: to dpkg, `= 1.0` is not met by 1.0-1, though to rpm it is."""
    pattern = (
        rf"(?i)({_AFTER_SEPARATOR}{re.escape(name)}(?:%\{{\?_isa\}}|\([\w-]+\))?\s*\(?\s*([<>=]+)\s*)"
        rf"([0-9]+:)?{re.escape(old.version)}(-[^\s,;|)]*)?(?=\s*(?:$|[,;|)])|(?<![<>=\s])\s)"
    )

    def restate(found: re.Match[str]) -> str:
        # Such as `Obsoletes: name < 1.0-3`, which is about an earlier package.
        if found[4] and found[2] != "=" and not found[4].startswith(f"-{old.release}"):
            return found[0]
        if found[4] or (whole and found[2] == "="):
            # Where CPack appends the distribution's tag, the project had to write it here itself.
            lacks_dist = _DIST in (found[4] or "") and _DIST not in new.release
            return f"{found[1]}{new}{_DIST if lacks_dist else ''}"
        return f"{found[1]}{found[3] or ''}{new.version}"

    return re.sub(pattern, restate, relations)


def archive_names(own: Variables, plan: Plan) -> dict[str, str]:
    old = own.get("CPACK_PACKAGE_VERSION", "")
    pattern = rf"(?<![0-9.]){re.escape(old)}(?![0-9])" if old else r"(?<=-)(?=-)"
    return {
        key: _file_name(re.sub(pattern, archive_version(old or NO_VERSION, plan), name, count=1))
        for key, name in own.items()
        if re.fullmatch(r"CPACK_(PACKAGE|ARCHIVE(_.+)?)_FILE_NAME", key) and name
    }


def _rpm_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.+-]+|\.{2,}", "-", text).strip("-.") or "project"


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.+~-]+", "-", text).strip("-.") or "project"
