"""What one release holds, as JSON and as text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hipship.binaries.gpu_code import Cost
from hipship.binaries.kpack_linking import absent_kpacks
from hipship.binaries.names import demangle_or_keep
from hipship.binaries.release import read_binaries
from hipship.cache import open_cache
from hipship.errors import InputError
from hipship.findings import SCHEMA
from hipship.packages import Inventory
from hipship.text import count, printable

_COLUMNS = dict(
    zip(
        Cost._fields,
        ("VGPR", "AGPR", "SGPR", "Vspill", "Sspill", "LDS", "scratch", "kernarg", "waves"),
        strict=True,
    )
)
_KERNELS_SHOWN = 20


def inspection_json(inventory: Inventory, cache_dir: Path | None = None) -> dict[str, Any]:
    with open_cache(cache_dir, "binaries") as cache:
        binaries = read_binaries(inventory, cache)
    damaged = {path: binary.damage for path, binary in binaries.files.items() if binary.damage}
    for path, problem in (binaries.corrupt | damaged).items():
        raise InputError(f"{path} in {inventory.label} is corrupt: {problem}")
    problems: list[str] = []
    kernels = (symbol for binary in binaries.files.values() for symbol in binary.kernels)
    names = demangle_or_keep(kernels, problems)
    mangled = [f"Kernel names are mangled: {why}." for why in problems]
    unread = [
        f"{path} was not fully read: {why}."
        for path, binary in binaries.files.items()
        for why in sorted(binary.unknown_targets | binary.unknown_kernels | binary.unknown_symbols)
    ]
    return {
        "schema": SCHEMA,
        "packages": [{"name": p.name, "version": p.version, "format": p.format} for p in inventory.packages],
        "prefix": inventory.layout.prefix,
        "include_roots": list(inventory.layout.include_roots),
        "headers": len(inventory.headers),
        "gpu_targets": binaries.targets,
        "notes": [*inventory.notes, *unread, *absent_kpacks(binaries.files), *mangled],
        "binaries": [
            {
                "path": path,
                "kind": b.kind,
                "soname": b.soname,
                "exports": len(b.exports),
                "gpu_code_bytes": b.code_bytes,
            }
            for path, b in binaries.files.items()
        ],
        "kernels": [
            {"name": names[symbol], "symbol": symbol, "file": path, "target": target, **cost._asdict()}
            for path, binary in binaries.files.items()
            for symbol, costs in sorted(binary.kernels.items())
            for target, cost in sorted(costs.items())
        ],
        "files": [
            {"path": entry.path, "type": entry.type.value, "size": entry.size, "link": entry.link}
            for entry in inventory.entries.values()
        ],
    }


def inspection_text(data: dict[str, Any], everything: bool = False) -> str:
    facts = [
        *(("Package", f"{p['name']} {p['version']}".strip() + f" ({p['format']})") for p in data["packages"]),
        ("Prefix", data["prefix"]),
        (
            "Headers",
            f"{data['headers']:,} in {', '.join(data['include_roots'])}" if data["headers"] else "none",
        ),
        ("GPU targets", ", ".join(data["gpu_targets"]) or "none"),
        *(("Note", note) for note in data["notes"]),
    ]
    lines = [
        *(f"{name:<12} {value}" for name, value in facts),
        *_kernel_lines(data["kernels"], everything),
        "",
    ]
    for file in data["files"]:
        size = f"{file['size']:,}" if file["type"] == "file" and file["size"] is not None else ""
        link = f" -> {file['link']}" if file["link"] else ""
        lines.append(f"{file['type']:<7} {size:>14}  {file['path']}{link}")
    return "\n".join(printable(line).replace("\n", "\\n") for line in lines)


def _kernel_lines(kernels: list[dict[str, Any]], everything: bool) -> Iterator[str]:
    by_name: dict[str, list[dict[str, Any]]] = {}
    for kernel in sorted(kernels, key=lambda kernel: (-kernel["vgpr_spills"], -kernel["vgprs"])):
        by_name.setdefault(kernel["name"], []).append(kernel)
    if not by_name:
        return
    some = not everything and len(by_name) > _KERNELS_SHOWN
    yield f"{'Kernels':<12} {count(len(by_name), 'kernel')}" + (
        f"; the {_KERNELS_SHOWN} heaviest follow (--all lists all)" * some
    )
    yield ""
    yield " " * 18 + "".join(f"{title:>8}" for title in _COLUMNS.values())
    for name, rows in list(by_name.items())[: _KERNELS_SHOWN if some else None]:
        yield name
        for row in sorted(rows, key=lambda row: row["target"]):
            yield f"  {row['target']:<16}" + "".join(
                f"{'?' if row[key] is None else row[key]:>8}" for key in _COLUMNS
            )
