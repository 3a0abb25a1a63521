"""Whether a declaration takes the arguments that a consumer gives it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hipship.consumers.resolving.expressions import Expressions, Type
from hipship.consumers.resolving.paths import Span
from hipship.consumers.resolving.syntax import Reference
from hipship.cxx.compare.conversions import Conversion, Passing
from hipship.cxx.compare.lookup import View, definitions
from hipship.cxx.compare.types import TypeContext, read
from hipship.cxx.parse.declarations import Kind, Parameter
from hipship.cxx.parse.index import Site


def takes_count(parameters: Sequence[Parameter], count: int) -> bool:
    needed = sum(not one.is_optional for one in parameters)
    return needed <= count and (count <= len(parameters) or any(one.is_pack for one in parameters))


def with_defaults(sites: Sequence[Site]) -> list[Site]:
    """Of a name's declarations, each with the defaults that any of them gave."""
    functions = [site for site in sites if site.declaration.kind is Kind.FUNCTION]
    return definitions(functions or sites)


@dataclass(frozen=True)
class Calls:
    expressions: Expressions

    def is_countable(self, reference: Reference, arguments: Sequence[Span]) -> bool:
        """A pack or a macro may stand for any number of arguments, and `a < b, c > d` for one or two."""
        texts, partner = reference.source.code.texts, reference.source.code.partner
        macro = self.expressions.names.macro
        for at, end in arguments:
            while at < end:
                found = macro(texts[at]) if texts[at].isidentifier() else None
                body = found[1].body if found else "0"
                is_list = (
                    not body or ("," in body and body[0] != "(") or (found and macro(body)) or "__VA_" in body
                )
                if texts[at] == "..." or is_list:
                    return False
                at = partner.get(at, at) + 1
        return True

    def takes(self, site: Site, call: Reference) -> bool | None:
        """None if the number of arguments fits, and their types may or may not."""
        one, arguments, explicit = site.declaration, call.arguments or [], call.path.parts[-1].arguments
        if one.kind is not Kind.FUNCTION or not self.is_countable(call, [*arguments, *(explicit or ())]):
            return None
        parameters, template = one.parameters or (), one.template or ()
        is_constructor = not one.type and one.is_member
        has_room = len(explicit or ()) <= len(template) or any(each.is_pack for each in template)
        if not has_room and not is_constructor:
            return False
        if "deleted" in one.flags or not takes_count(parameters, len(arguments)):
            return False
        answers = [
            self._converts(self.expressions.of(call.source, span, call.scope), parameter, site)
            for span, parameter in zip(arguments, parameters, strict=False)
        ]
        return False if False in answers else None if None in answers or template else True

    def _converts(self, given: Type, parameter: Parameter, site: Site) -> bool | None:
        index = self.expressions.names.index
        declared = definitions(given.named.library)[0] if given.named.library else None
        text = declared.declaration.name.replace("::", " :: ") if declared else given.built_in
        is_template = declared and (
            declared.declaration.template is not None or declared.declaration.is_member
        )
        if not text or is_template or parameter.is_pack or {*given.layers} - {"*"}:
            return None
        giver = TypeContext(View(index, (declared or site).header))
        taker = self.context(site)
        if {*parameter.type.split()} & {*taker.parameters, *taker.enclosing}:
            return None
        taken = replace(read(parameter.type, taker, follow=True).decayed(), const=False, reference="")
        value = read(text + " *" * len(given.layers), giver, follow=True)
        conversion = Passing(giver, taker).of_value(value, taken)
        return None if conversion is Conversion.UNKNOWN else conversion is not Conversion.NONE

    def context(self, site: Site) -> TypeContext:
        names, one = self.expressions.names, site.declaration
        enclosing = [each.name for _, owner in names.owners(site) for each in owner.template or ()]
        own = [each.name for each in one.template or ()]
        return TypeContext(View(names.index, site.header), one.scope, own, enclosing=enclosing)

    def parameter_types(self, site: Site) -> list[object]:
        """In a form that is the same however they are spelled."""
        context = self.context(site)
        return [read(one.type, context, follow=True).decayed() for one in site.declaration.parameters or ()]
