"""Prints the labels, and how hipship and abidiff did against them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from benchmarks.abi_oracle.labelling import Label, labels
from benchmarks.abi_oracle.pairs import Pair, pairs
from benchmarks.abi_oracle.scoring import outcome, scores
from benchmarks.oracle.labelling import Answer
from benchmarks.oracle.work import Work
from hipship import Depth

ABIDIFF_BITS = {4: "any change", 8: "incompatible"}


def _labelled(works: list[Work]) -> Iterator[tuple[Work, Pair, Label]]:
    for work in works:
        known = labels(work)
        yield from ((work, pair, known[pair.id]) for pair in pairs(work) if pair.id in known)


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"


def abidiff_counts(found: list[Label], bit: int) -> Counter[Answer]:
    """The pairs of each label for which abidiff set this bit. A crash sets none."""
    return Counter(each.answer for each in found if each.abidiff > 0 and each.abidiff & bit)


def print_labels(works: list[Work]) -> None:
    rows = list(_labelled(works))
    found = [label for _, _, label in rows]
    answers = Counter(label.answer for label in found)
    waiting = sum(len(pairs(work)) for work in works) - len(rows)
    counted = [f"{count} {answer}" for answer, count in sorted(answers.items())]
    print("Labels:", ", ".join([*counted, f"{waiting} waiting"] if waiting else counted))
    for _, pair, label in rows:
        if not label.is_scored:
            print(f"    {label.answer} {pair.kind} {pair.id} {pair.route} {label.symptom}".rstrip())
    for bit, meaning in ABIDIFF_BITS.items():
        counts = abidiff_counts(found, bit)
        print(
            f"abidiff with DWARF, exit bit {bit} ({meaning}): "
            f"found {_share(counts[Answer.BREAK], answers[Answer.BREAK])} breaks, "
            f"false on {_share(counts[Answer.HARMLESS], answers[Answer.HARMLESS])} harmless pairs."
        )
    if failed := sum(label.abidiff < 0 or label.abidiff & 1 for label in found):
        print(f"abidiff failed on {failed} pairs.")


def tally(works: list[Work], depth: Depth) -> dict[str, Counter[str]]:
    """By kind, and under "all": the scored pairs of each label, and their outcomes."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    scored = {work: scores(work, depth) for work in works}
    for work, pair, label in _labelled(works):
        if not label.is_scored or not (found := scored[work].get(pair.id)):
            continue
        result = outcome(pair, label, found)
        facts = [label.answer.value, result, found.verdict]
        if result == "missed" and found.warnings:
            facts.append("warned")
        if label.answer is Answer.BREAK:
            facts += [f"bit {bit}" for bit in ABIDIFF_BITS if abidiff_counts([label], bit)]
            facts += ["source only"] if found.breaks and not found.binary_breaks else []
        for row in (pair.kind, "all"):
            counts[row].update(facts)
    return counts


def print_scores(works: list[Work], depth: Depth) -> None:
    counts = tally(works, depth)
    if not (total := counts.pop("all", None)):
        return
    print(
        f"\n{f'Depth {depth}':44}{'breaks':>8}{'missed':>8}{'abidiff missed':>16}{'harmless':>10}{'false':>8}"
    )
    best = max((f"bit {bit}" for bit in ABIDIFF_BITS), key=total.__getitem__)
    for name, row in (*sorted(counts.items()), ("all", total)):
        cells = row["break"], row["missed"], row["break"] - row[best], row["harmless"], row["false"]
        print(f"{name:44}" + "{:8}{:8}{:16}{:10}{:8}".format(*cells))
    print(
        f"hipship, stripped: found {_share(total['break'] - total['missed'], total['break'])} breaks, "
        f"false on {_share(total['false'], total['harmless'])} harmless pairs.\n"
        f"abidiff, with DWARF, found {total[best]} of the same breaks, by exit {best}.\n"
        f"{total['warned']} of the {total['missed']} missed had a warning. "
        f"{total['source only']} of the found had no break of a binary kind. "
        f"{total['incomplete']} audits were incomplete, and {total['error']} raised an error."
    )


def print_wrong(work: Work, chosen: list[Pair], depth: Depth) -> None:
    known, done = labels(work), scores(work, depth)
    for pair in sorted(chosen, key=lambda pair: pair.kind):
        label, found = known.get(pair.id), done.get(pair.id)
        if label and found and label.is_scored and (result := outcome(pair, label, found)) != "right":
            print(f"{result} {pair.kind} {work.folder} {pair.id} {pair.compiler} {pair.route}".rstrip())
            print(f"    program: {label.symptom or 'runs as before'}")
            print(f"    hipship: {next(iter(found.breaks + found.warnings), found.error or found.verdict)}")
