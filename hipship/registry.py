"""Every check and evidence stage, and through them every kind of finding."""

from importlib import import_module

from hipship.checks.check import Check
from hipship.evidence.stage import Stage
from hipship.findings import Kinds

# In the order in which they run, and in which a report shows their kinds. A stage follows what it needs.
_NAMES = (
    "checks.packaging.sides:CHECK",
    "checks.packaging.conflicts:CHECK",
    "checks.headers.public:CHECK",
    "checks.headers.removed:CHECK",
    "checks.packaging.files_removed:CHECK",
    "checks.packaging.files_changed:CHECK",
    "evidence.successors:STAGE",
    "checks.headers.includes:CHECK",
    "checks.headers.dropped_includes:CHECK",
    "checks.headers.declarations:CHECK",
    "checks.headers.consumer_macros:CHECK",
    "checks.headers.template_arguments:CHECK",
    "checks.headers.unreadable:CHECK",
    "checks.headers.c_linkage:CHECK",
    "checks.headers.deprecated:CHECK",
    "checks.headers.dependencies:CHECK",
    "evidence.earlier_deprecation:STAGE",
    "evidence.blast_radius:STAGE",
    "checks.binaries.readable:CHECK",
    "checks.binaries.definitions:CHECK",
    "checks.binaries.symbols:CHECK",
    "checks.binaries.variables:CHECK",
    "checks.binaries.loading:CHECK",
    "checks.binaries.gpu_targets:CHECK",
    "checks.binaries.kernel_cost:CHECK",
    "checks.binaries.sizes:CHECK",
    "checks.binaries.abi:CHECK",
    "checks.binaries.type_layouts:CHECK",
    "checks.binaries.vtables:CHECK",
    "checks.packaging.build_paths:CHECK",
    "checks.packaging.linked_paths:CHECK",
    "checks.packaging.cmake_targets:CHECK",
    "checks.packaging.dangling_links:CHECK",
    "checks.packaging.relations:CHECK",
    "checks.packaging.unowned_folders:CHECK",
    "evidence.source_tree:STAGE",
    "checks.headers.compiles:CHECK",
    "checks.headers.c_language:CHECK",
    "checks.headers.links:CHECK",
    "checks.headers.c_inline:CHECK",
    "evidence.restore:STAGE",
    "evidence.witnesses:STAGE",
    "evidence.compiled_constants:STAGE",
    "evidence.lost_names:STAGE",
    "evidence.linking:STAGE",
    "evidence.siblings:STAGE",
    "evidence.consumer_symbols:STAGE",
    "checks.consumers.cmake:CHECK",
    "checks.consumers.cmake_components:CHECK",
    "evidence.fixes:STAGE",
    "evidence.uses:STAGE",
    "evidence.consumer_compiles:STAGE",
    "evidence.migration:STAGE",
)

STEPS: tuple[Check | Stage, ...] = tuple(
    getattr(import_module(f"hipship.{module}"), name) for module, name in (each.split(":") for each in _NAMES)
)
KINDS = Kinds(kind for step in STEPS for kind in step.kinds)
