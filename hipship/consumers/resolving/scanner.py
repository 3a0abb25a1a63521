"""Reads a consumer's code, function bodies too, without knowing which words are types.

What could be a declaration is taken for one. That can hide a use of the library, and never makes one up.
"""

from dataclasses import dataclass

from hipship.consumers.resolving.paths import BUILT_IN, Path, Span, read_path, spans
from hipship.consumers.resolving.syntax import Binding, Reference, Role, Scan, Scope, Sort, joined
from hipship.consumers.resolving.text import Code
from hipship.cxx.parse.tokens import after_angles, is_word

_SPECIFIERS = frozenset(
    """const volatile constexpr consteval constinit static extern inline virtual explicit mutable friend typedef
    typename thread_local register __device__ __host__ __global__ __shared__ __constant__ __forceinline__
    __restrict__ __restrict "" """.split()  # noqa: SIM905
)
_ATTRIBUTES = ("__attribute__", "alignas", "__launch_bounds__", "__declspec")
_KEYS = ("struct", "class", "union", "enum")
_CONTROLS = ("if", "for", "while", "switch", "catch")
_POINTERS = ("*", "&", "&&", "...")
_AFTER_A_DECLARATOR = (";", ",", "=", "(", ")", "{", "[", ":", ">", "")
_OPENERS = ("(", "[", "{")


def scan(code: Code) -> Scan:
    found = Scan(code)
    _Scanner(found, [*code.texts, "", ""], code.partner).block(
        0, len(code.texts), Scope(Sort.NAMESPACE, None)
    )
    return found


def scan_directive(code: Code) -> Scan:
    found = Scan(code)
    scanner = _Scanner(found, [*code.texts, "", ""], code.partner)
    scanner.expression(1, len(code.texts), Scope(Sort.NAMESPACE, None))
    for reference in found.ending_at.values():
        reference.role = Role.MEMBER if reference.role is Role.MEMBER else Role.DIRECTIVE
    return found


@dataclass
class _Scanner:
    found: Scan
    texts: list[str]
    partner: dict[int, int]

    def block(self, at: int, end: int, scope: Scope) -> None:
        while at < end:
            at = max(self._statement(at, end, scope, scope), at + 1)

    def _statement(self, at: int, end: int, scope: Scope, home: Scope) -> int:
        """Names are declared in `home`, which lies outside `scope` if that holds a template's parameters."""
        texts = self.texts
        token = texts[at]
        if token == "{":
            is_linkage = texts[at - 1] == '""'
            self.block(at + 1, self.partner[at], scope if is_linkage else scope.inner())
            return self.partner[at] + 1
        if token in (";", "else", "do", "try") or texts[at : at + 2] == ["inline", "namespace"]:
            return at + 1
        if texts[at : at + 3] == ["extern", '""', "{"]:
            return at + 2
        if token == "case":
            colon = self._find(at, end, (":",))
            self.expression(at + 1, colon, scope)
            return colon + 1
        if texts[at + 1] == ":" and token not in _KEYS:  # a label, or an access
            return at + 2
        if token == "namespace":
            return self._namespace(at, end, scope)
        if token == "using":
            return self._using(at, end, scope, home)
        if token == "template" and texts[at + 1] == "<" and (closed := after_angles(texts, at + 1)):
            return self._template(at, closed, end, scope, home)
        if token in _CONTROLS and texts[opener := at + 1 + (texts[at + 1] == "constexpr")] == "(":
            return self._control(at, opener, end, scope)
        return self._declaration(at, end, scope, home)

    def _namespace(self, at: int, end: int, scope: Scope) -> int:
        stop = self._find(at, end, ("{", "=", ";"))
        if self.texts[stop] == "=":
            return self._alias(at + 1, stop + 1, end, scope, scope)
        if self.texts[stop] != "{":
            return stop
        for word in range(at + 1, stop):
            if is_word(self.texts[word]) and self.texts[word - 1] in ("namespace", "::"):
                self._bind(Sort.NAMESPACE, word, scope, scope)
                if self.texts[at - 1] != "inline":
                    scope = Scope(Sort.NAMESPACE, scope, joined(scope.name, self.texts[word]))
        self.block(stop + 1, self.partner[stop], scope)
        return self.partner[stop] + 1

    def _using(self, at: int, end: int, scope: Scope, home: Scope) -> int:
        stop = self._find(at, end, ("=", ";"))
        if self.texts[stop] == "=":
            return self._alias(at + 1, stop + 1, end, scope, home)
        self.expression(at + 1, stop, scope)
        reference = self.found.ending_at.get(stop)
        if reference and self.texts[at + 1] in ("namespace", "enum"):
            is_shared = scope.sort is Sort.NAMESPACE
            (self.found.directives[scope.name] if is_shared else scope.directives).append(reference)
        elif reference:
            self._bind(Sort.ALIAS, reference.path.parts[-1].at, scope, home).type = reference.path.start, stop
        return stop + 1

    def _alias(self, name: int, start: int, end: int, scope: Scope, home: Scope) -> int:
        stop = self._find(start, end, (";",))
        self.expression(start, stop, scope)
        self._bind_alias(name, (start, stop), scope, home)
        return stop + 1

    def _bind_alias(self, name: int, type_: Span, scope: Scope, home: Scope) -> None:
        self._bind(Sort.ALIAS, name, scope, home).type = type_
        if named := self.found.ending_at.get(type_[1]):
            self.found.aliases.append((self.texts[name], named.path.parts[-1].word))

    def _template(self, at: int, closed: int, end: int, scope: Scope, home: Scope) -> int:
        inner = scope.inner()
        for start, stop in spans(self.texts, at + 2, closed - 1):
            equals = self._find(start, stop, ("=",))
            is_named = (
                equals - start > 1 and is_word(self.texts[equals - 1]) and self.texts[equals - 2] != "::"
            )
            self.expression(start, equals - is_named, inner)
            self.expression(equals, stop, inner)
            if is_named:
                self._bind(Sort.PARAMETER, equals - 1, inner, inner)
            inner.template = ""
        return self._statement(closed, end, inner, home)

    def _control(self, at: int, opener: int, end: int, scope: Scope) -> int:
        inner, close = scope.inner(), self.partner[opener]
        is_compile_time = opener > at + 1 and scope.template is not None
        if is_compile_time:
            inner.template = ""
        if self.texts[at] == "catch":
            self._parameters(opener, inner)
        else:
            stop = self._find(opener + 1, close, ("=", ":", "{", ";"))
            declares = self.texts[stop] in ("=", ":", "{") and stop < close
            rest = self._declaration(opener + 1, close, inner, inner) if declares else opener + 1
            self.expression(rest, close, inner)
        after = self._statement(close + 1, end, inner, inner) if close + 1 < end else end
        if is_compile_time and self.texts[after] == "else":
            return self._statement(after + 1, end, inner, inner)
        return after

    def _after_specifiers(self, at: int) -> int:
        texts = self.texts
        while True:
            if texts[at] in _ATTRIBUTES and texts[at + 1] == "(":
                at = self.partner[at + 1] + 1
            elif texts[at : at + 2] == ["[", "["]:
                at = self.partner[at] + 1
            elif texts[at] in _SPECIFIERS:
                at += 1
            else:
                return at

    def _after_type(self, at: int) -> int | None:
        """With a macro for an attribute before it, as in `API Plan make()`."""
        texts = self.texts
        if texts[at] == "decltype" and texts[at + 1] == "(":
            return self.partner[at + 1] + 1
        if texts[at] in BUILT_IN:
            while texts[at] in BUILT_IN:
                at += 1
            return at
        path = read_path(texts, at + (texts[at] in _KEYS))
        if path and texts[at].isupper() and path.end == at + 1:
            following = self._after_specifiers(path.end)
            is_type = is_word(texts[following]) or texts[following] in BUILT_IN
            if (
                is_type
                and (after := self._after_type(following))
                and is_word(texts[self._after_pointers(after)])
            ):
                return after
        return path.end if path else None

    def _after_pointers(self, at: int) -> int:
        while self.texts[at := self._after_specifiers(at)] in _POINTERS:
            at += 1
        return at

    def _declaration(self, first: int, end: int, scope: Scope, home: Scope) -> int:
        """Or an expression, up to its semicolon."""
        texts = self.texts
        start = self._after_specifiers(first)
        if texts[start] in _KEYS and (closed := self._class(start, end, scope, home)):
            if texts[closed] != ";" and is_word(texts[name := self._after_pointers(closed)]):
                self._bind(Sort.VALUE, name, scope, home)
                return name + 1
            return closed
        after = self._after_type(start)
        at = self._after_pointers(after) if after else start
        if after and texts[at] == "[" and texts[start] == "auto":  # a structured binding
            for name, _ in spans(texts, at + 1, self.partner[at]):
                self._bind(Sort.VALUE, name, scope, home)
            return self._rest(self.partner[at] + 1, end, scope)
        if after and texts[at : at + 2] == ["(", "*"] and texts[at + 3 : at + 5] in ([")", "("], [")", "["]):
            self.expression(first, at, scope)  # a pointer to a function or to an array
            self._bind(Sort.VALUE, at + 2, scope, home)
            self._parameters(at + 4, scope.inner())
            return self._rest(self.partner[at + 4] + 1, end, scope)
        path = read_path(texts, at) if after else None
        if not after or not path or texts[path.end] not in (*_AFTER_A_DECLARATOR, *_ATTRIBUTES):
            opener = self._find(start, end, ("(", "=", ";", "{"))
            if home.sort is Sort.BLOCK or (texts[opener] != "(" and "operator" not in texts[start:opener]):
                return self._rest(first, end, scope)
            # A constructor, an operator, or a macro that opens a function.
            opener = self._find(opener, end, ("(", ";"))
            if "operator" in texts[start:opener]:
                self.expression(first, opener, scope)
            owner = read_path(texts, at if texts[at] != "(" else start)
            return self._function(owner, opener, end, scope) if texts[opener] == "(" else opener
        self.expression(first, at, scope)
        if texts[path.end] == "(" and home.sort is not Sort.BLOCK and self._are_parameters(path.end):
            if not path.parts[1:] and path.parts[0].arguments is None:
                self._bind(Sort.VALUE, at, scope, home).type = start, at
            return self._function(path, path.end, end, scope)
        return self._variables(first, (start, after), end, scope, home)

    def _are_parameters(self, opener: int) -> bool:
        """As against the arguments of a variable's constructor."""
        token = self.texts[opener + 1]
        return self.texts[self.partner[opener] + 1] != ";" or not (token[0].isdigit() or token[0] in "\"'-&{")

    def _variables(self, first: int, type_: Span, end: int, scope: Scope, home: Scope) -> int:
        texts, (start, at) = self.texts, type_
        stop = self._find(at, end, (";",))
        named = self.found.ending_at.get(at)
        for begin, close in spans(texts, at, stop):
            name = self._after_pointers(begin)
            path = read_path(texts, name)
            if not path or path.parts[1:]:
                self.expression(begin, close, scope)
                continue
            whole, follows = (start, name) if begin == at else None, texts[path.end]
            if "typedef" in texts[first:start]:
                self._bind_alias(name, (start, name if begin == at else start), scope, home)
                continue
            binding = self._bind(Sort.VALUE, name, scope, home)
            binding.type, binding.is_array, binding.is_element = whole, follows == "[", follows == ":"
            if follows in ("=", ":"):
                binding.value = path.end + 1, close
            self.expression(path.end, close, scope)
            if named and name == at and "extern" not in texts[first:start]:
                named.role = Role.OBJECT
                if follows in ("(", "{"):
                    named.arguments = spans(texts, path.end + 1, self.partner[path.end])
                    if follows == "(" and not named.arguments:  # it declares a function
                        named.role, named.arguments = Role.NAME, None
                elif follows in (";", ",") and home.sort is not Sort.CLASS:
                    named.arguments = []
        return stop + 1

    def _function(self, name: Path | None, opener: int, end: int, scope: Scope) -> int:
        texts, inner = self.texts, scope.inner()
        if name and name.parts[1:]:
            owner = name.up_to(len(name.parts) - 1)._replace(end=name.parts[-1].at - 1)
            inner = inner.inner(Sort.CLASS)
            inner.bases.append(self._refer(owner, scope))
            inner = inner.inner()
        elif name and scope.template == "" and scope.parent and scope.parent.sort is Sort.NAMESPACE:
            inner.template = name.parts[0].word
        self._parameters(opener, inner)
        at = self.partner[opener] + 1
        stop = self._find(at, end, ("{", ";", ":"))
        if name and not name.parts[1:] and {"override", "final"} & {*texts[at:stop]}:
            self._refer(name, scope, Role.OVERRIDE)
        self.expression(at + (texts[at] == "->"), stop, inner)
        while texts[stop] in (":", ",") and (member := read_path(texts, stop + 1)):
            if texts[member.end] not in ("(", "{"):
                break
            self.expression(stop + 1, self.partner[member.end], inner)
            stop = self._find(self.partner[member.end] + 1, end, (",", "{", ";"))
        if texts[stop] != "{":
            return stop + 1
        self.block(stop + 1, self.partner[stop], inner)
        return self.partner[stop] + 1

    def _parameters(self, opener: int, scope: Scope) -> None:
        for first, stop in spans(self.texts, opener + 1, self.partner[opener]):
            start = self._after_specifiers(first)
            after = self._after_type(start)
            name = self._after_pointers(after) if after else stop
            if self.texts[start] == "auto":
                scope.template = ""
            if self.texts[name : name + 2] in (["(", "*"], ["(", "&"]):
                name += 2
            if name < stop and is_word(self.texts[name]):
                self.expression(first, name, scope)
                self.expression(name + 1, stop, scope)
                binding = self._bind(Sort.VALUE, name, scope, scope)
                binding.type, binding.is_array = (start, name), self.texts[name + 1] == "["
            else:
                self.expression(first, stop, scope)

    def _class(self, key: int, end: int, scope: Scope, home: Scope) -> int | None:
        """Returns where its body ends. None if the key only introduces the name of a type."""
        texts = self.texts
        at = self._after_specifiers(key + 1 + (texts[key + 1] in _KEYS))
        if texts[at].isupper() and is_word(texts[at + 1]) and texts[at + 2] in ("{", ":", "final"):
            at += texts[at + 1] != "final"  # a macro for an attribute
        path = read_path(texts, at)
        after = (path.end if path else at) + (path is not None and texts[path.end] == "final")
        if texts[after] not in ("{", ":", ";"):
            return None
        body = scope.inner(Sort.CLASS)
        if path and (path.parts[1:] or path.parts[0].arguments is not None):
            self.found.specialised.add(path.parts[-1].word)
            self.expression(at, path.end, scope)
        elif path:
            body.owner = self._bind(Sort.CLASS, at, scope, home)
            body.owner.body = body if texts[after] != ";" else None
        opener = self._find(after, end, ("{", ";"))
        for start, stop in spans(texts, after + 1, opener) if texts[after] == ":" else ():
            self.expression(start, stop, scope)
            if texts[key] != "enum" and (base := self.found.ending_at.get(stop - (texts[stop - 1] == "..."))):
                base.role, base.heir = Role.BASE, body
                body.bases.append(base)
        if texts[opener] != "{":
            return opener
        if texts[key] == "enum":
            for start, stop in spans(texts, opener + 1, self.partner[opener]):
                self._bind(Sort.VALUE, start, scope, body if texts[key + 1] in _KEYS else home)
                self.expression(start + 1, stop, body)
        else:
            self.block(opener + 1, self.partner[opener], body)
        return self.partner[opener] + 1

    def _rest(self, start: int, end: int, scope: Scope) -> int:
        """A macro may stand for the head of a loop, or for a whole statement."""
        texts = self.texts
        if is_word(texts[start]) and texts[start + 1] == "(":
            after = self.partner[start + 1] + 1
            if texts[after] == "{" or texts[after].isidentifier():
                self.expression(start, after, scope)
                return after
        if is_word(texts[start]) and texts[start + 1] in ("namespace", "template", "using", *_KEYS):
            self.expression(start, start + 1, scope)
            return start + 1
        stop = self._find(start, end, (";",))
        self.expression(start, stop, scope)
        return stop + 1

    def expression(self, at: int, end: int, scope: Scope) -> None:
        texts = self.texts
        while at < end:
            before = texts[at - 1] if at else ""
            if texts[at] == "[" and not is_word(before) and before not in (")", "]", ">", "operator"):
                at = self._lambda(at, end, scope)
            elif texts[at] == "{" and before == "(" and texts[self.partner[at] - 1] == ";":
                at = self._statement(at, end, scope, scope)  # GNU's statement in an expression
            elif (is_word(texts[at]) or texts[at] == "::") and (path := read_path(texts, at)):
                lead = texts[at - 2] if before == "template" else before
                if not (path.is_global and before == ")") and lead not in ("goto", "::", "~"):
                    reference = self._refer(path, scope, Role.MEMBER if lead in (".", "->") else Role.NAME)
                    if texts[path.end] in ("(", "{"):
                        reference.arguments = spans(texts, path.end + 1, self.partner[path.end])
                for part in path.parts:
                    if part.arguments:
                        self.expression(part.arguments[0][0], part.arguments[-1][1], scope)
                at = path.end
            else:
                at += 1

    def _lambda(self, opener: int, end: int, scope: Scope) -> int:
        texts, at = self.texts, self.partner[opener] + 1
        if texts[opener + 1] == "[":  # an attribute
            return at
        body = self._find(at, end, ("{", ";", ",", ")"))
        if texts[at] not in ("(", "{", "mutable") or texts[body] != "{" or body >= end:
            return opener + 1
        inner = scope.inner()
        for start, stop in spans(texts, opener + 1, at - 1):
            name = start + (texts[start] == "&")
            if is_word(texts[name]) and texts[name + 1] == "=":
                self.expression(name + 2, stop, scope)
                self._bind(Sort.VALUE, name, scope, inner)
        if texts[at] == "(":
            self._parameters(at, inner)
            at = self.partner[at] + 1
        self.expression(at + (texts[at] == "->"), body, inner)
        self.block(body + 1, self.partner[body], inner)
        return self.partner[body] + 1

    def _find(self, at: int, end: int, wanted: tuple[str, ...]) -> int:
        """The first of these outside brackets, or the end."""
        while at < end and self.texts[at] not in wanted:
            at = self.partner[at] + 1 if self.texts[at] in _OPENERS else at + 1
        return min(at, end)

    def _bind(self, sort: Sort, at: int, scope: Scope, home: Scope) -> Binding:
        binding, word = Binding(sort, at, scope, self.found), self.texts[at]
        if home.sort is Sort.NAMESPACE:
            namesakes = self.found.declared[joined(home.name, word)]
        else:
            namesakes = home.bindings.setdefault(word, [])
        namesakes.append(binding)
        namesakes[0].is_overloaded = binding.is_overloaded = len(namesakes) > 1
        if home.sort is Sort.CLASS:
            self.found.members.add(word)
        return binding

    def _refer(self, path: Path, scope: Scope, role: Role = Role.NAME) -> Reference:
        reference = self.found.ending_at[path.end] = Reference(path, scope, self.found, role)
        for word in {part.word for part in path.parts}:
            self.found.by_word[word].append(reference)
        return reference
