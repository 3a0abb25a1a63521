"""Arguments for a template that the library never spells out in full, taken from templates like it.

Parameters of one name usually mean one thing throughout a library, and the arguments of one instance suit each other.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from hipship.cxx.compare.witnesses.instances import Instance, Instances
from hipship.cxx.parse.declarations import Declaration, Kind, Parameter

_LENDERS = 4  # for one instance
_HEADERS = 120  # that are searched for them
_VARIANTS = 2

_Key = tuple[str, str]  # a parameter's name, and its type without a namespace


def borrowed(instances: Instances, template: Declaration, header: str) -> list[Instance]:
    """Its own best instance with the gaps filled, or else one that is borrowed whole."""
    parameters = template.template or ()
    own = instances.of(template, header)[:1] or [Instance((), ())]
    known = {_key(one): value for one, value in zip(parameters, own[0].arguments, strict=False) if value}
    wanted = {_key(one) for one in parameters if one.name and not one.is_optional} - known.keys()
    offers = list(_offers(instances, template, header, wanted))
    found = []
    for variant in range(_VARIANTS if offers else 0):
        values, includes = dict(known), set(own[0].includes)
        for _ in range(_LENDERS):
            missing = wanted - values.keys()
            ranked = sorted(offers, key=lambda offer: -len(missing & offer[0].keys()))
            lent, needed = ranked[variant % len(ranked)]
            if taken := missing & lent.keys():
                values |= {key: lent[key] for key in taken}
                includes.update(needed)
        found.append(Instance(tuple(values.get(_key(one)) for one in parameters), tuple(sorted(includes))))
    return list(dict.fromkeys(found))


def _key(parameter: Parameter) -> _Key:
    return parameter.name, parameter.type.rpartition(":: ")[2]


def _offers(
    instances: Instances, template: Declaration, header: str, wanted: set[_Key]
) -> Iterator[tuple[Mapping[_Key, str], tuple[str, ...]]]:
    """The arguments of other templates' instances, with the headers that they need."""
    index = instances.index
    # A base class or an interface is usually among the includes, and shares only a few parameters.
    counts = Counter(one for name, _ in sorted(wanted) for one in index.mentioning(name))
    near = sorted(index.closure(header) & counts.keys())
    headers = list(dict.fromkeys([*near, *(one for one, _ in counts.most_common(_HEADERS))]))
    index.load(headers)
    others = {
        one.name: one
        for each in headers
        for one in index.declarations(each)
        if one.kind is Kind.CLASS and one.arguments is None and not one.is_member
        if one.name != template.name and not wanted.isdisjoint(map(_key, one.template or ()))
    }
    for other in others.values():
        for instance in islice(instances.of(other, header), _VARIANTS):
            pairs = zip(other.template or (), instance.arguments, strict=False)
            yield {_key(one): value for one, value in pairs if value}, instance.includes
