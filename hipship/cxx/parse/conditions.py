"""Evaluates the #if conditions of declarations under the macros that the package itself defines."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping

from hipship.cxx.parse.declarations import Declaration, Kind
from hipship.cxx.parse.directives import Include, without_comments
from hipship.cxx.parse.index import HeaderIndex
from hipship.cxx.parse.tokens import directives_of, split_sections, tokenize

# As for a host compile of C++ on Linux. Any other macro that the package does not define counts as undefined.
_PREDEFINED = {"__cplusplus": "201703", "__linux__": "1", "__GNUC__": "4", "__HIP_PLATFORM_AMD__": "1"}
_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_TOKEN = re.compile(r"\b(0[xX][0-9a-fA-F]+|\d+)[uUlL]*\b|\b([A-Za-z_]\w*)|(&&|\|\||[<>!=]\s?=|!|<\?)")
_SPELLINGS = {"&&": " and ", "||": " or ", "!": " not ", "<?": "<"}
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
}


def holds(condition: str, macros: Mapping[str, str]) -> bool | None:
    """None where that cannot be worked out."""
    try:
        return not condition or bool(_evaluate(condition, macros, 0))
    except (SyntaxError, ValueError, KeyError, RecursionError, MemoryError):
        return None


def _evaluate(text: str, macros: Mapping[str, str], depth: int) -> int:
    def rewrite(match: re.Match[str]) -> str:
        number, name, sign = match.groups()
        if name:
            return str(
                _evaluate(macros[name], macros, depth + 1)
                if name in macros and depth < 3
                else int(name == "true")
            )
        return (
            str(int(number, 16 if "x" in number.lower() else 10))
            if number
            else _SPELLINGS.get(sign, sign.replace(" ", ""))
        )

    text = _DEFINED.sub(lambda match: str(int((match[1] or match[2]) in macros)), text)
    return _value(ast.parse(_TOKEN.sub(rewrite, text).strip(), mode="eval").body)


def _value(node: ast.expr) -> int:
    match node:
        case ast.Constant(value=int() as number):
            return number
        case ast.BoolOp(op, values):
            return (all if isinstance(op, ast.And) else any)(map(_value, values))
        case ast.UnaryOp(ast.Not(), operand):
            return not _value(operand)
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.Compare(left, [op], [right]) | ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](_value(left), _value(right))
    raise ValueError(node)


def active_macros(index: HeaderIndex, header: str) -> dict[str, str]:
    """The macros that are defined after including a header, taken in the order of a preprocessor."""

    def steps(source: str) -> Iterator[Include | Declaration]:
        outline = index.outlines[source]
        found: list[Include | Declaration] = [one for one in outline.includes if not one.is_test]
        if outline.macros:
            found += (one for one in index.declarations(source) if one.kind is Kind.MACRO)
        return iter(sorted(found, key=lambda one: one.line))

    macros, seen, stack = dict(_PREDEFINED), {header}, [(header, steps(header))]
    while stack:
        source, rest = stack[-1]
        condition, is_on = "", True
        for step in rest:
            if isinstance(step, Declaration):
                # `#ifndef X` is tested once for its whole block, though the block's first line defines X.
                if step.condition != condition:
                    condition, is_on = step.condition, bool(holds(step.condition, macros))
                if is_on:
                    macros[step.word] = step.type
            elif (included := index.resolve(source, step)) and included not in seen:
                seen.add(included)
                stack.append((included, steps(included)))
                break
        else:
            stack.pop()
    return macros


def include_conditions(index: HeaderIndex, includer: str, header: str) -> list[str]:
    """The condition of each line that includes the header."""
    lines = [
        one
        for one in index.outlines[includer].includes
        if not one.is_test and index.resolve(includer, one) == header
    ]
    blob = index.inventory.headers[includer].blob
    if blob is None or not all(one.conditional for one in lines):
        return [""]
    sections = split_sections(without_comments(blob.read()))
    conditions = tokenize(sections, directives_of(sections).guard).conditions
    return [conditions.get(one.line, "") for one in lines]
