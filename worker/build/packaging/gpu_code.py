"""Check that what a build installed holds code for exactly the GPU targets that were asked for."""

from collections.abc import Callable, Iterable, Sequence

from worker.build.commands import CommandFailed
from worker.build.packaging.staging import StagedFile


def check_gpu_code(
    files: Sequence[StagedFile], targets: Sequence[str], note: Callable[[str], None], *, together: bool
) -> None:
    """`together`: a binary may lack a target that another holds."""
    binaries = {file.path: file.binary for file in files if file.binary}
    holders = {path: one for path, one in binaries.items() if one.code_bytes or one.unknown_targets}
    asked = _normalised(targets)
    loose: set[str] = set()
    mismatches = []
    checked = 0
    for path, binary in holders.items():
        held = _normalised(binary.code_bytes)
        if held and binary.is_assembly:
            note(f"{path} is assembly for {_listed(held)}, which the list of GPU targets does not govern.")
            continue
        if extra := held - asked:
            mismatches.append(f"{path} holds code for {_listed(extra)}, which was not asked for")
        if binary.unknown_targets:
            note(f"The GPU targets of {path} were not checked: {min(binary.unknown_targets)}.")
            continue
        checked += 1
        if together or binary.kind == "gpu":
            loose |= held
        elif missing := asked - held:
            mismatches.append(f"{path} holds no code for {_listed(missing)}")
    # Loose code objects come as one file a target, so they count together.
    if loose and (missing := asked - loose):
        mismatches.append(
            f"the installed {'binaries' if together else 'code objects'} hold no code for {_listed(missing)}"
        )
    for mismatch in mismatches:
        note(f"GPU targets: {mismatch}.")
    if mismatches and not asked:
        raise CommandFailed(
            f"The list of GPU targets is empty, but the project built a default: {mismatches[0]}. "
            "For a project with no host-only stub, set the recipe's empty_targets to first-compatible or refuse."
        )
    if mismatches:
        more = f" The log has {len(mismatches) - 1} more." if len(mismatches) > 1 else ""
        raise CommandFailed(f"The binaries do not match {_listed(asked)}: {mismatches[0]}.{more}")
    if checked:
        count = "1 binary holds" if checked == 1 else f"{checked} binaries hold"
        note(f"GPU targets: {count} code for exactly {_listed(asked)}.")
    elif not holders:
        outcome = "so there is nothing to check" if asked else "as expected of a host-only stub"
        note(f"GPU targets: no installed file holds GPU code, {outcome}.")


def _normalised(targets: Iterable[str]) -> set[str]:
    """The compiler sorts a target's features."""
    parts = (target.split(":") for target in targets)
    return {":".join([processor, *sorted(features)]) for processor, *features in parts}


def _listed(targets: set[str]) -> str:
    return ", ".join(sorted(targets))
