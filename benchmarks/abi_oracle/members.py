"""Data members, each with the statements that write it and print it."""

from dataclasses import dataclass, replace

from benchmarks.abi_oracle.draw import SCALARS, Draw


@dataclass(frozen=True)
class Members:
    """The statements reach the object through `p`. A write adds `n`, so that elements of an array differ."""

    text: str = ""
    write: str = ""
    read: str = ""

    def __add__(self, other: "Members") -> "Members":
        return Members(f"{self.text} {other.text}", self.write + other.write, self.read + other.read)

    def declared(self, text: str) -> "Members":
        return replace(self, text=text)

    def inside(self, path: str, text: str) -> "Members":
        """As the members of a field, which `text` declares."""
        return Members(text, *(each.replace("p->", f"p->{path}.") for each in (self.write, self.read)))

    def removed(self) -> "Members":
        return Members(f"«{self.text}|»", f"«{self.write}|»", f"«{self.read}|»")


def used(path: str, value: str, text: str = "") -> Members:
    return Members(text, f"p->{path} = {value} + n;", f"SHOW(p->{path});")


def newly_used(path: str, text: str = "") -> Members:
    """Zero means "as before". So the new library acts as the old one did, unless it reads another's bytes."""
    return Members(f"«|{text}»", f"«|p->{path} = 0;»", f"«|if (p->{path}) SHOW(p->{path});»")


def scalar(draw: Draw, old: str = "", spelled: str = "") -> Members:
    """`spelled` replaces the type in the declaration. The value suits the type `old`."""
    old, name = old or draw.pick(*SCALARS), draw.fresh("m")
    return used(name, draw.value(old), f"{spelled or old} {name};")


def retyped(draw: Draw, *changes: tuple[str, str]) -> Members:
    old, new = draw.pick(*changes)
    return scalar(draw, old, f"«{old}|{new}»")


def added(draw: Draw, *scalars: str) -> Members:
    name = draw.fresh("m")
    return newly_used(name, f"{draw.pick(*scalars or SCALARS)} {name};")


def array(draw: Draw, bound: str, old: int, new: int) -> Members:
    element, name = draw.pick(*SCALARS), draw.fresh("m")
    first = used(f"{name}[0]", draw.value(element), f"{element} {name}[{bound}];")
    last = used(f"{name}[{old - 1}]", draw.value(element))
    if new < old:
        return first + last.removed()
    return first + last + (newly_used(f"{name}[{new - 1}]") if new > old else Members())


def swapped(first: Members, second: Members) -> Members:
    return (first + second).declared(f"«{first.text} {second.text}|{second.text} {first.text}»")


def several(draw: Draw, least: int = 1, most: int = 3) -> Members:
    return sum((_unrelated(draw) for _ in range(draw.between(least, most))), Members())


def among(draw: Draw, edited: Members) -> Members:
    """With at least one field after it, which shows a shift."""
    return several(draw, 0, 2) + edited + several(draw, 1, 2)


def _unrelated(draw: Draw) -> Members:
    if draw.chance(0.1):
        length = draw.between(2, 5)
        return array(draw, str(length), length, length)
    if draw.chance(0.1):
        name = draw.fresh("m")
        return Members(f"const char* {name};", f'p->{name} = "{name}";', f"puts(p->{name});")
    return scalar(draw)
