"""Every kind that a report can hold: those of the checks and stages, and the gate's own."""

from hipship import registry
from hipship.findings import Kinds
from hipship.gate.waivers import WAIVER_STALE

KINDS = Kinds([*registry.KINDS, WAIVER_STALE])
