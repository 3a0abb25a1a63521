"""The seeded choices of one pair: its names, its scalar types and the style of its declarations."""

import re
from random import Random
from typing import TypeVar

T = TypeVar("T")

_LIBRARIES = "oak fern quill tern basalt lumen kelp vireo onyx sable wren zephyr"
_VERBS = "apply probe merge fetch submit resolve update measure encode attach reset scan visit commit"
_NOUNS = (
    "frame packet tensor cursor region sample bucket layer record segment filter window token stream "
    "plan tile query matrix channel batch device event graph buffer"
)
_FIELDS = (
    "width height depth stride count flags mode level weight scale offset length limit rank tag serial gain "
    "bias phase rate quota margin extent origin pitch score delay epoch lane order priority budget cost span"
)
_QUALITIES = "fast exact max min default lazy strict wide dense sparse local shared"
_NAME = re.compile(r"\$(?:\{(\w+)\}|(\w+))")

# Widths in bits on x86-64 Linux.
SIGNED = {"signed char": 8, "short": 16, "int": 32, "long": 64, "long long": 64, "int32_t": 32, "int64_t": 64}
UNSIGNED = {"uint8_t": 8, "uint16_t": 16, "unsigned": 32, "uint32_t": 32, "size_t": 64, "uint64_t": 64}
SCALARS = (*SIGNED, *UNSIGNED, "float", "double")


class Draw:
    """A name's first letter says what it names.

    `$F` is a function, `$M` a method, `$T` a type, `$V` a variable, `$K` a constant and `$m` a field or
    parameter. `$lib` and `$LIB` are the library's name, and `$API` is its export macro.
    """

    def __init__(self, seed: str, language: str) -> None:
        self._random = Random(seed)
        self.cxx = language == "c++"
        self.library = self.pick(*_LIBRARIES.split())
        self._camel = self.chance(0.35)
        self._names = {"lib": self.library, "LIB": self.library.upper()}
        self._taken: set[str] = set()
        self._count = 0

    def pick(self, *options: T) -> T:
        return self._random.choice(options)

    def chance(self, share: float) -> bool:
        return self._random.random() < share

    def between(self, low: int, high: int) -> int:
        return self._random.randint(low, high)

    def fresh(self, letter: str) -> str:
        self._count += 1
        return f"${letter}_{self._count}"

    def value(self, scalar: str) -> str:
        """One that needs the type's whole width and its sign, with room to add a little."""
        if bits := SIGNED.get(scalar):
            return f"-{self.between(1 << (bits - 2), (1 << (bits - 1)) - 9)}"
        if bits := UNSIGNED.get(scalar):
            return f"{self.between(1 << (bits - 1), (1 << bits) - 9)}u"
        return f"-{self.between(10, 9000)}.25"

    def define(self, name: str, body: str, keyword: str = "struct", before: str = "", after: str = "") -> str:
        """Defines a struct, union or enum in one of the usual styles. `name` then spells a use of it."""
        bare = self.spell(name)
        if self.cxx:
            if keyword == "struct" and self.chance(0.25):
                keyword, body = "class", f"public: {body}"
            return f"{keyword} {before} {bare} {after} {{ {body} }};"
        style = self.pick("tag", "unnamed", "both", "both" if keyword == "enum" else "forward")
        head, body = f"{keyword} {before}", f"{{ {body} }} {after}"
        if style == "tag":
            self._names[name[1:]] = f"{keyword} {bare}"
            return f"{head} {bare} {body};"
        if style == "forward":
            return f"typedef {keyword} {bare} {bare}; {head} {bare} {body};"
        return f"typedef {head} {f'{bare}_s' if style == 'both' else ''} {body} {bare};"

    def spell(self, text: str) -> str:
        return _NAME.sub(lambda match: self._name(match[1] or match[2]), text)

    def _name(self, key: str) -> str:
        while key not in self._names:
            name = self._invent(key[0])
            if name in self._taken:
                name += str(self.between(2, 9))
            if name not in self._taken:
                self._taken.add(name)
                self._names[key] = name
        return self._names[key]

    def _invent(self, letter: str) -> str:
        verb, noun, field, quality = (
            self.pick(*words.split()) for words in (_VERBS, _NOUNS, _FIELDS, _QUALITIES)
        )
        if letter == "m":
            return field
        if letter == "K":
            return f"{self.library}_{quality}_{noun}".upper()
        words = {"F": [verb, noun], "M": [verb, field], "V": [noun, field], "T": [quality, noun]}[letter]
        if not self.cxx:
            words.insert(0, self.library)
        elif letter == "T":
            return "".join(map(str.title, words))
        return words[0] + "".join(map(str.title, words[1:])) if self._camel else "_".join(words)
