"""The compiler's passes for one of a consumer's files: its own flags, after those of the audit."""

from dataclasses import replace

from hipship.binaries.processors import processor_of
from hipship.consumers.model import Language, Unit
from hipship.errors import ToolchainError
from hipship.toolchain.compiler import Compiler
from hipship.toolchain.discovery import gpu_processors
from hipship.toolchain.passes import HOST, Setup, chosen_setups, for_c, make_setup


def unit_setups(compiler: Compiler, unit: Unit, library_folders: frozenset[str]) -> list[Setup]:
    """One for each pass, so that a file which fails one of them already can still be broken in another."""
    toolchain, extra = compiler.toolchain, compiler.options.setup
    flags = [flag for flag in unit.flags if not flag.startswith("-std=")]
    if unit.language is Language.C:
        extra = for_c(toolchain, extra)
        flags.insert(0, "-Werror=implicit-function-declaration")  # it would fail later, in the link
    if toolchain.is_clang and any(flag.startswith("-Werror") for flag in flags):
        # As with -isystem, which CMake gives an installed library: warnings inside it are not the consumer's.
        flags += [
            f"--system-header-prefix={folder}/" for folder in sorted(library_folders) if "/" not in folder
        ]
    # With -isystem, a folder that the compiler searches anyway would move ahead of its own headers.
    searched = compiler.setups[0].passes[0].system_dirs
    flags += [f"-isystem{folder}" for folder in unit.system_dirs if folder not in searched]
    extra = replace(extra, flags=(*extra.flags, *flags))
    setups = [
        make_setup(toolchain, *choice, extra, compiler.confinement) for choice in _choices(compiler, unit)
    ]
    return list({one: replace(setup, passes=(one,)) for setup in setups for one in setup.passes}.values())


def _choices(compiler: Compiler, unit: Unit) -> list[tuple[str, str]]:
    """Each target with each standard."""
    toolchain, options = compiler.toolchain, compiler.options
    is_c = unit.language is Language.C
    stated = [flag.removeprefix("-std=") for flag in unit.flags if flag.startswith("-std=")]
    standards = [std for std in stated if ("++" in std) != is_c][-1:]
    standards = standards or [std for std in options.standards if ("++" in std) != is_c]
    # What GCC and clang take a file for, when its command does not say.
    standards = standards or ["gnu17" if is_c else "gnu++17"]
    if unit.language is Language.HIP and not toolchain.is_hip:
        raise ToolchainError(f"{toolchain.description} does not compile HIP")
    targets = [target for target, _ in chosen_setups(toolchain, options)]
    if unit.language in (Language.C, Language.CXX):
        targets = [HOST]
    elif unit.targets and not options.targets:
        known = gpu_processors(toolchain.compiler, toolchain.launch)
        targets = [target for target in unit.targets if processor_of(target) in known][:1] or targets
    return [(target, std) for target in dict.fromkeys(targets) for std in standards]
