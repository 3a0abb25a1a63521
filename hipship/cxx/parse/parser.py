"""Finds the declarations of a header without its includes, a compiler or a choice of #if branches.

It reads only the outline. Function bodies and initialisers are skipped by their brackets, which is what lets it
cope with code that it has no grammar for. What it cannot place is recorded as a problem, and never guessed.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from hipship.cxx.parse.declarations import Declaration, Kind, Parameter, Parsed
from hipship.cxx.parse.declarators import (
    Declarator,
    bit_width,
    declarator,
    find_outside_brackets,
    function_parameters,
    is_macro_name,
)
from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.macros import EndlessExpansion, Macro, macros_in, redefinitions
from hipship.cxx.parse.records import Body, Packing, Slot, is_layout_flag
from hipship.cxx.parse.shapes import Shapes
from hipship.cxx.parse.statements import Reader, Statement
from hipship.cxx.parse.tokens import (
    MAX_DEPTH,
    Taken,
    after_angles,
    guard_of,
    is_word,
    opens_arguments,
    split_commas,
    split_sections,
    tokenize,
)

_ACCESS = ("public", "protected", "private")
_QUALIFIERS = {"const": "const", "&": "lvalue", "&&": "rvalue", "noexcept": "noexcept"}
_SETTINGS = {"0": ["pure"], "delete": ["deleted"], "default": ["defined", "defaulted"]}
_LONGEST_TYPE = 60  # tokens; longer ones, such as lists of kernel instances, are not interface
_LONGEST_RESULT = 400  # tokens; it may hold a constraint
_LONGEST_VALUE = 400  # characters
_INTEGER = re.compile(r"(-?) ?(0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)[uUlL]*(?: << (\d{1,2})[uUlL]*)?")


@dataclass(frozen=True)
class _Scope:
    name: str = ""
    class_word: str | None = None  # None in a namespace
    flags: tuple[str, ...] = ()  # those that everything in it has
    depth: int = 0
    slots: list[Slot] | None = None  # those of the class, so far

    def inside(self, word: str) -> str:
        return f"{self.name}::{word}" if self.name and word else self.name or word


@dataclass
class _Parser:
    reader: Reader
    found: list[Declaration] = field(default_factory=list)
    bodies: list[Body] = field(default_factory=list)
    shapes: Shapes = field(default_factory=Shapes)
    braces: list[int] = field(default_factory=list)  # the line on which each of those opens
    assertions: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by scope

    def read_scope(self, scope: _Scope, access: str = "public") -> None:
        """Up to and over the brace that closes it."""
        reader = self.reader
        if scope.depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        scope_now = _with_access(scope, access)
        while token := reader.peek():
            if token == "}":
                reader.at += 1
                if scope.depth:
                    return
                reader.report_problem("unmatched closing brace")
            elif token in _ACCESS and scope.class_word is not None:
                scope_now = _with_access(scope, token)
                reader.skip_past(":")
            else:
                self._read_declaration(scope_now)
        if scope.depth:
            reader.report_problem(f"the braces of {scope.name or 'a block'} are not closed")

    def _read_declaration(self, scope: _Scope) -> None:
        statement = self.reader.statement(scope.class_word)
        head = statement.head
        if statement.opens == "namespace":
            self._read_namespace(statement, scope)
        elif statement.opens == "linkage":
            flags = ("c",) if "c" in statement.flags else ()
            self.read_scope(replace(scope, flags=flags, depth=scope.depth + 1))
        elif statement.opens:
            self._read_type(statement, scope)
        elif head[:1] in (["static_assert"], ["_Static_assert"]):
            self.assertions[scope.name] += [_short(one) for one in split_commas(head[2:-1])[:1]]
        elif not head or statement.declares_nothing:
            pass
        elif "friend" in statement.flags:
            self._read_friend(statement, scope)
        elif head[0] in ("using", "namespace"):
            self._read_using(statement, scope)
        elif head[0] == "concept":
            self._add(Kind.CONCEPT, head[1], statement, scope, value=_short(head[3:]))
        elif head[0] in ("class", "struct", "union", "enum") and self._read_forward(statement, scope):
            pass
        else:
            self._read_declarators(statement, scope, ())

    def _add(
        self,
        kind: Kind,
        word: str,
        statement: Statement,
        scope: _Scope,
        type_: str = "",
        *,
        parameters: tuple[Parameter, ...] | None = None,
        arguments: Sequence[str] | None = None,
        shape: str = "",
        value: str = "",
    ) -> Declaration:
        declaration = Declaration(
            kind,
            scope.name,
            word,
            statement.line,
            statement.template_parameters,
            parameters,
            type_,
            tuple(sorted(statement.flags.union(scope.flags))),
            None if arguments is None else _positional(arguments, statement),
            self.reader.conditions.get(statement.line, ""),
            shape,
            value,
            " && ".join(statement.constraints),
            statement.notice,
            self.reader.last_line,
        )
        self.found.append(declaration)
        return declaration

    def _read_namespace(self, statement: Statement, scope: _Scope) -> None:
        head = statement.head
        # What is in an inline or an unnamed namespace is named as if it stood outside.
        # A word that follows neither `namespace` nor `::` is another package's macro for an attribute.
        words = [word for before, word in pairwise(head) if before in ("namespace", "::") and is_word(word)]
        for word in words[:MAX_DEPTH]:
            self._add(Kind.NAMESPACE, word, statement, scope)
            if "inline" not in statement.flags:
                scope = replace(scope, name=scope.inside(word))
        flags = scope.flags if words else (*scope.flags, "static")
        self.read_scope(replace(scope, flags=flags, depth=scope.depth + 1))

    def _read_using(self, statement: Statement, scope: _Scope) -> None:
        head = statement.head
        equals = find_outside_brackets(head, "=", 2) if "operator" not in head else None
        if head[1:2] in (["namespace"], ["enum"]):
            self._add(Kind.USING_NAMESPACE, "", statement, scope, "".join(head[2:]))
        elif equals or head[2:3] == ["="]:
            shape = self._shape(statement, head[1])
            self._add(Kind.ALIAS, head[1], statement, scope, _short(head[(equals or 2) + 1 :]), shape=shape)
        elif "::" in head:
            for part in split_commas(head[1:]):
                word = "".join(part).removesuffix("...").rpartition("::")[2]
                self._add(Kind.USING, word, statement, scope, "".join(part).removeprefix("typename"))
        else:
            self._report_unreadable(statement)

    def _read_friend(self, statement: Statement, scope: _Scope) -> None:
        """A function that is found through its arguments, whatever access it stands under."""
        found = declarator(statement.head)
        if found.parameters is not None and found.type and found.arguments is None:
            self._read_function(found, statement, replace(scope, flags=("member",)))

    def _report_unreadable(self, statement: Statement) -> None:
        self.reader.report_problem(f"`{' '.join(statement.head[:6])}` could not be read", statement.line)

    def _read_forward(self, statement: Statement, scope: _Scope) -> bool:
        """`struct Name;`, as against `struct Name variable;`."""
        words, arguments, _ = _type_name(statement.head)
        if statement.head[0] == "class" and len(words) == 2 and is_macro_name(words[0]):
            del words[0]
        if len(words) != 1 or "typedef" in statement.flags or statement.head[-1] in (")", "]"):
            return False
        kind = Kind.ENUM if statement.head[0] == "enum" else Kind.CLASS
        self._add(kind, words[0], statement, scope, arguments=arguments)
        return True

    def _read_type(self, statement: Statement, scope: _Scope) -> None:
        """A class or enum with its body, and then whatever is declared with it."""
        head = statement.head[statement.head.index(statement.opens) :]
        words, arguments, bases = _type_name(head)
        if len(words) > 1 and is_macro_name(words[-1]) and not words[-2].isupper() and words[-2] != ")":
            del words[-1]  # another package's macro for `final`
        word = words[-1] if words else self.reader.typedef_name() if "typedef" in statement.flags else ""
        if "::" in head[: head.index(word) if word in head else 0]:
            scope = replace(
                scope, name=scope.inside("::".join(w for w in words[:-1] if not is_macro_name(w)))
            )
        own = replace(
            statement,
            flags={"defined", *statement.flags, *({"final", "union"} & set(head))} - {"typedef", "static"},
        )
        own.flags.update(["untagged"] if word and not words else [])
        index = len(self.found)
        fields: list[Declaration] = []  # of an unnamed class, which belong to the variable that follows
        body, unnamed = None, None
        if statement.opens == "enum":
            self._read_enum(word, own, scope, scoped=head[1:2] in (["class"], ["struct"]), base=bases)
        else:
            name = scope.name
            access = "private" if head[0] == "class" else "public"
            if word:
                name = self._add(
                    Kind.CLASS, word, own, scope, _bases(bases, access), arguments=arguments
                ).name
            flags = tuple({"member", *scope.flags} - {"c", "static"})
            body = Body(name, statement.line, sorted(own.flags), [], [], bool(word))
            unnamed = None if word else len(self.bodies)
            self.bodies.append(body)
            self.braces.append(self.reader.last_line)
            self.read_scope(_Scope(name, word, flags, scope.depth + 1, body.slots), access)
            if word:
                shape, end = self._shape(statement, word, scope.class_word is not None), self.reader.last_line
                asserted = " ; ".join(filter(None, self.assertions.pop(name, ())))
                self.found[index] = self.found[index]._replace(shape=shape, end=end, value=asserted)
            elif self.reader.peek() != ";":
                fields = self.found[index:]
                del self.found[index:]
            elif head[0] == "union":
                self.found[index + 1 :] = [
                    one._replace(flags=tuple(sorted({*one.flags, "overlaid"})))
                    for one in self.found[index + 1 :]
                ]
        rest = Statement([], statement.line) if self.reader.peek() == ";" else self.reader.statement(None)
        # GNU's attributes may follow the body.
        mark, placing = rest.flags & {"deprecated"}, set(filter(is_layout_flag, rest.flags))
        if rest.head and (rest.head != [word] or words):
            start, shared = len(self.found), {flag for flag in statement.flags if not is_layout_flag(flag)}
            self._read_declarators(replace(rest, flags=shared | mark), scope, [word or "auto"], unnamed)
            if body:
                body.holders.extend(one.name for one in self.found[start:])
            self._add_fields(fields, self.found[index:][:1], scope)
            mark = set()
        elif unnamed is not None and scope.slots is not None:
            scope.slots.append(Slot("", "auto", statement.line, scope.flags, body=unnamed))
        if body:
            body.flags.extend(sorted(placing))
        if word and (mark or placing):
            was = self.found[index]
            flags = tuple(sorted(mark.union(was.flags, placing)))
            self.found[index] = was._replace(flags=flags, notice=rest.notice if mark else was.notice)

    def _add_fields(self, fields: list[Declaration], holders: list[Declaration], scope: _Scope) -> None:
        """`event::data::key`, for what code reaches as `event.data.key`."""
        for holder in (one for one in holders if one.kind is Kind.VARIABLE and one.is_member):
            self.found += [
                one._replace(scope=holder.name + one.scope.removeprefix(scope.name))
                for one in fields
                if one.kind is Kind.VARIABLE
            ]

    def _read_enum(
        self, word: str, statement: Statement, scope: _Scope, scoped: bool, base: Sequence[str]
    ) -> None:
        body = self.reader.enum_body()
        if word:
            flags = statement.flags | ({"scoped"} if scoped else set())
            shape = self._shape(statement, word)
            self._add(Kind.ENUM, word, replace(statement, flags=flags), scope, " ".join(base), shape=shape)
        inner = replace(scope, name=scope.inside(word)) if scoped else scope
        origin, offset = "", -1  # the value is `origin`, a text that cannot be worked out, plus `offset`
        values: dict[str, tuple[str, int]] = {}
        taken, usual = self.reader.taken, None  # the count before enumerators that most consumers skip
        for enumerator in body:
            if taken.get(enumerator.line, 0) > taken.get(statement.line, 0):
                usual = usual or (origin, offset)
            elif usual:
                (origin, offset), usual = usual, None
            part = enumerator.head
            if len(part) > 1 and part[1].isupper():  # another package's macro for an attribute
                part[1 : find_outside_brackets(part, "=", 1)] = []
            if len(part) > 2 and part[1] == "=":
                origin, offset = values.get(" ".join(part[2:])) or _value(" ".join(part[2:]))
            elif len(part) == 1 and is_word(part[0]):
                offset += 1
            else:
                self.reader.report_problem(f"an enumerator of {word or 'an enum'} could not be read")
                origin, offset = _value(" ".join(part))
                continue
            values[part[0]] = origin, offset
            value = str(offset) if not origin else f"( {origin} ) + {offset}" if offset else origin
            found = self._add(Kind.ENUMERATOR, part[0], enumerator, inner, value, shape=word)
            self.found[-1] = found._replace(end=found.line)

    def _read_declarators(
        self, statement: Statement, scope: _Scope, base: Sequence[str], unnamed: int | None = None
    ) -> None:
        texts = [*base, *statement.head]
        is_typedef = "typedef" in statement.flags
        first = declarator(texts)
        # A comma in what a function returns need not be seen to stand between brackets.
        is_alone = first.parameters is not None and ("," not in first.tail or "->" in first.tail)
        parts = [texts] if is_alone and not is_typedef else split_commas(texts)
        if len(parts) > 1:
            first = declarator(parts[0])
        flags = statement.flags - {"typedef"}
        stem = _shared_type(first.type) if len(parts) > 1 else ()
        for index, part in enumerate(parts):
            found = declarator([*stem, *part]) if index else first
            statement.flags = set(flags)
            if found.parameters is not None and not is_typedef:
                self._read_function(found, statement, scope)
            elif not (found.name and found.type) and ":" in part and scope.slots is not None:
                type_ = " ".join(found.type) or found.name  # of a bit field that only pads
                scope.slots.append(Slot("", type_, statement.line, scope.flags, bit_width(part)))
            elif not found.name or not found.type or found.type == ["::"]:
                self._report_unreadable(statement)
            elif not found.qualified:
                if found.default is not None:
                    statement.flags.add("defined")
                call = [] if found.parameters is None else ["(", *found.parameters, ")"]
                kind, type_ = Kind.ALIAS if is_typedef else Kind.VARIABLE, _short([*found.type, *call])
                value = _short(found.default or ())
                one = self._add(
                    kind, found.name, statement, scope, type_, arguments=found.arguments, value=value
                )
                if scope.slots is not None and not is_typedef and "static" not in flags:
                    scope.slots.append(Slot(one.word, type_, one.line, one.flags, bit_width(part), unnamed))

    def _read_function(self, found: Declarator, statement: Statement, scope: _Scope) -> None:
        tail, returns = found.tail, found.type
        arrow = find_outside_brackets(tail, "->", 0)
        setting = tail[-1] if len(tail) > 1 and tail[-2] == "=" else ""  # 0, default or delete
        is_special = found.name.lstrip("~") == scope.class_word or found.name.startswith("operator")
        if found.qualified or (arrow is not None and not returns and not is_special):
            return  # it is declared elsewhere, or is a deduction guide
        if not returns and not is_special:
            self.reader.report_problem(
                f"the macro {found.name} is not defined in the package", statement.line
            )
            return
        if arrow is not None:
            after = tail[arrow + 1 : -2 if setting else None]
            returns = [token for token in after if token not in ("override", "final")]
        flags = statement.flags
        if is_special and all(map(is_macro_name, returns)) and not _has_result(found.name):
            flags.update(["annotated"] if returns else [])
            returns = []  # another package's macros for attributes
        flags.update(_qualifiers(tail[:arrow]))
        if "final" in tail:
            flags.add("final")
        if "override" in tail or "final" in tail:
            flags.update(("virtual", "override"))
        if setting:
            flags.update(_SETTINGS.get(setting, ["defined"]))
        self._add(
            Kind.FUNCTION,
            found.name,
            statement,
            scope,
            _short(returns, _LONGEST_RESULT),
            parameters=function_parameters(found.parameters or ()),
            arguments=found.arguments or (() if statement.template == [] else None),
            shape=self._shape(statement, found.name),
        )

    def _shape(self, statement: Statement, word: str, is_nested: bool = False) -> str:
        names = {**_positions(statement), word: "$"}
        return self.shapes.of(self.reader.texts, range(statement.start, self.reader.at), names, is_nested)


def _with_access(scope: _Scope, access: str) -> _Scope:
    restricted = access != "public" and "private" not in scope.flags
    return replace(scope, flags=(*scope.flags, access)) if restricted else scope


def _shared_type(texts: Sequence[str]) -> Sequence[str]:
    """In `char *a[2], b`, what `b` takes from the type of `a`."""
    start = len(texts) - texts[::-1].index(">") if ">" in texts else 0
    end = next((at for at in range(start, len(texts)) if texts[at] in ("*", "&", "[", "(")), len(texts))
    return texts[: min(end, _LONGEST_TYPE + 1)]


def _short(texts: Sequence[str], longest: int = _LONGEST_TYPE) -> str:
    return " ".join(texts) if len(texts) <= longest else ""


def _has_result(special: str) -> bool:
    """Constructors, destructors and conversions have none."""
    return special.startswith("operator") and not special.startswith("operator ")


def _qualifiers(tail: Sequence[str]) -> list[str]:
    """The flags for what follows a function's parameters."""
    end = next((at for at, token in enumerate(tail) if token in ("(", "=")), len(tail))
    flags = [_QUALIFIERS[token] for token in tail[:end] if token in _QUALIFIERS]
    called = tuple(tail[max(end - 1, 0) : end + 3])
    if called[:2] == ("noexcept", "(") and called[2:] != ("true", ")"):
        flags.remove("noexcept")  # whether it is, only a compiler knows
    return [*flags, "noexcept"] if called[:3] == ("throw", "(", ")") else flags


def _bases(texts: Sequence[str], default: str) -> str:
    bases = []
    for base in split_commas(texts):
        access = next((token for token in base[:2] if token in _ACCESS), default)
        bases.append(" ".join([access, *(token for token in base if token not in _ACCESS)]))
    return " , ".join(bases)


def _value(text: str) -> tuple[str, int]:
    if len(text) > _LONGEST_VALUE:  # every enumerator that follows would repeat it
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16], 0
    if not (match := _INTEGER.fullmatch(text.removeprefix("( ").removesuffix(" )"))) or len(text) > 80:
        return text, 0
    digits = match[2]
    octal = digits[0] == "0" and digits.isdigit() and max(digits) < "8"
    return "", int(match[1] + digits, 8 if octal else 10 if digits.isdigit() else 0) << int(match[3] or 0)


def _type_name(head: Sequence[str]) -> tuple[list[str], Sequence[str] | None, Sequence[str]]:
    """Of `struct A::B<int> : Base`, the words A and B, the arguments, and the bases."""
    words: list[str] = []
    arguments = None
    at = 1
    while at < len(head) and head[at] != ":":
        if head[at] == "<" and opens_arguments(head, at) and (end := after_angles(head, at)):
            arguments, at = head[at + 1 : end - 1], end
            continue
        if head[at] == "::":
            arguments = None
        elif head[at] not in ("final", "class", "struct"):
            words.append(head[at])
        at += 1
    return words, arguments, head[at + 1 :]


def _positions(statement: Statement) -> dict[str, str]:
    parameters = statement.template_parameters or ()
    return {parameter.name: f"${index}" for index, parameter in enumerate(parameters) if parameter.name}


def _positional(arguments: Sequence[str], statement: Statement) -> tuple[str, ...]:
    """A specialisation's arguments, with its parameters by position, so that renaming one changes nothing."""
    names = _positions(statement)
    return tuple(" ".join(map(names.get, part, part)) for part in split_commas(arguments))


def _macro_declaration(macro: Macro, condition: str) -> Declaration:
    parameters = None
    if macro.parameters is not None:
        parameters = tuple(Parameter("..." * name.endswith("..."), name) for name in macro.parameters)
    return Declaration(
        Kind.MACRO, "", macro.name, macro.line, None, parameters, macro.body, condition=condition
    )


def parse(source: bytes, macros: Mapping[str, Macro], taken: Mapping[int, Taken] | None = None) -> Parsed:
    """`macros` are those to expand, from `structural_macros`."""
    sections = split_sections(without_comments(source))
    guard = guard_of(sections)
    tokens = tokenize(sections, guard, taken)
    own_macros = macros_in(sections, tokens.taken)
    reader = Reader(
        tokens, macros, redefinitions(sections, [one for one in own_macros if one.line not in tokens.taken])
    )
    parser = _Parser(reader)
    try:
        parser.read_scope(_Scope())
    except EndlessExpansion as macro_name:
        reader.report_problem(f"macros expand to too much from {macro_name} on")
    except (ValueError, IndexError):  # from looking for a token that never comes
        reader.report_problem("the brackets do not match, or nest too deeply, from here on")
    for line in tokens.dropped:
        if not reader.is_in_a_body(line):
            reader.report_problem(
                "this #if branch cannot be parsed together with the first, and was not read", line
            )
    defined = [
        _macro_declaration(macro, tokens.conditions.get(macro.line, ""))
        for macro in own_macros
        if macro.name != guard and not macro.undefined
    ]
    pragmas = [*((one.line, one.rest) for one in sections if one.keyword == "pragma"), *reader.pragmas]
    packing = Packing(one for one in pragmas if one[0] not in tokens.taken)
    for body, line in zip(parser.bodies, parser.braces, strict=True):
        body.flags.extend(packing.flags_at(line))
    # A macro may repeat one declaration any number of times.
    return Parsed((*dict.fromkeys(parser.found), *defined), tuple(reader.problems), parser.bodies)
