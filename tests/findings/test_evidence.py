from hipship import Finding, Severity
from hipship.checks.binaries.kernel_cost import KernelCosts
from hipship.checks.binaries.symbols import SYMBOL_REMOVED, LostSymbol
from hipship.checks.headers.declarations import DECLARATION_REMOVED
from hipship.findings.code_evidence import DeclarationChange, Proof, Site


def test_one_key_has_the_meaning_that_its_kind_gives_it():
    symbol = SYMBOL_REMOVED.finding(Severity.BREAK, "f", "", LostSymbol("liba.so", "f", "libb.so"))
    change = DeclarationChange("function", "void f()", new_header="b.h")
    declaration = DECLARATION_REMOVED.finding(Severity.BREAK, "f", "", Site("a.h"), change)
    assert (symbol.details["moved_to"], declaration.details["moved_to"]) == ("libb.so", "b.h")
    assert (symbol.evidence(DeclarationChange), declaration.evidence(LostSymbol)) == (None, None)
    assert DECLARATION_REMOVED.evidence_of(declaration) == [Site("a.h"), change]


def test_adding_evidence_keeps_unknown_keys_and_leaves_out_what_is_unset():
    stored = Finding("kind-of-tomorrow", Severity.BREAK, "f", "", details={"targets": 3})
    finding = stored.adding(Proof("unconfirmed", note="why"))
    assert finding.details == {"targets": 3, "proof": "unconfirmed", "proof_note": "why"}
    assert (finding.id, finding.evidence(KernelCosts)) == (stored.id, None)
