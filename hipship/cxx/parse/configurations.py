"""The ways in which consumers compile a header, as the macros that each starts with."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.macros import Macro, defined_macros
from hipship.options import AuditOptions

UNKNOWN = "$unknown"  # a token whose value is not known
# Where a version is not known, a test holds if it does for the oldest and for the newest.
GUESSES = (
    {"$gcc": 8, "$clang": 12, "$gnu": 4, "$std": 201703},
    {"$gcc": 99, "$clang": 99, "$gnu": 99, "$std": 209900},
)
_LINUX = f"""__linux__ __linux __gnu_linux__ __unix__ __unix __ELF__ __x86_64__ __x86_64 __amd64__ __LP64__ _LP64
    __STDC__ __STDC_HOSTED__ __SSE__ __SSE2__ __CHAR_BIT__=8 __SIZEOF_POINTER__=8 __SIZEOF_LONG__=8
    __SIZEOF_INT__=4 __SIZEOF_INT128__=16 __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321
    __BYTE_ORDER__=1234 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=1 __HIP_PLATFORM_AMD__
    __has_include={UNKNOWN} __has_include_next={UNKNOWN} __has_attribute={UNKNOWN} __has_builtin={UNKNOWN}
    __has_cpp_attribute={UNKNOWN}"""
_GCC = "__GNUC__=$gcc"
_HIP = f"""__GNUC__=4 __clang__ __llvm__ __clang_major__=$clang __clang_minor__=0 __clang_patchlevel__=0
    __has_feature={UNKNOWN} __has_extension={UNKNOWN} __has_warning={UNKNOWN} __HIP__ __HIPCC__"""
_DEVICE = "__HIP_DEVICE_COMPILE__ __AMDGCN__ __AMDGPU__"
_CXX = "__GNUG__=__GNUC__ _GNU_SOURCE __EXCEPTIONS __cpp_exceptions=199711 __GXX_RTTI __cpp_rtti=199711"
_CXX_DATES = {
    "98": 199711,
    "03": 199711,
    "11": 201103,
    "14": 201402,
    "17": 201703,
    "20": 202002,
    "23": 202302,
}
_C_DATES = {"89": 0, "90": 0, "99": 199901, "11": 201112, "17": 201710, "18": 201710, "23": 202311}
_DRAFTS = {"2a": "20", "2b": "23", "2x": "23"}
_FEATURES = {
    201103: "rvalue_references variadic_templates alias_templates decltype lambdas static_assert",
    201703: "if_constexpr inline_variables deduction_guides fold_expressions structured_bindings",
    202002: "concepts consteval constinit char8_t impl_three_way_comparison impl_coroutine",
}
_FEATURE_MACROS = {f"__cpp_{name}" for names in _FEATURES.values() for name in names.split()}
_OF_THE_TOOLCHAIN = re.compile(
    r"__cpp_|_+(GLIBC|LIBCPP|POSIX_|XOPEN_|USE_|SIZEOF_|WORDSIZE|GCC_|GXX_|AMDGCN_|FLT|DBL|LDBL|BYTE_ORDER)"
    r"|_+\w+_(MAX|WIDTH|TYPE|ENDIAN|H|SOURCE|defined)_*$|__(COUNTER|VERSION|PRETTY_FUNCTION)__"
)
_OF_THE_SYSTEM = re.compile(
    r"\w+_(VERSION\w*|MAX|MIN|MAJOR|MINOR|ENDIAN|H)$|(CHAR_BIT|BYTE_ORDER|NULL|EOF|offsetof|assert|va_\w+)$"
    r"|(E[A-Z]{3,8}|SIG[A-Z]{3,6}|PRI[diouxX]\w+)$|(O|F|S|SO|AF|IP|IPV6|TCP|MSG|MAP|SEEK|CLOCK|PTHREAD|FLT|DBL|M)_"
)
# Reserved names that the consumer of a Linux package sets by its choice of compiler, flags or GPU.
_CHOSEN = re.compile(
    r"__(gfx|GFX|AMDG|CUDA|NVCC|NVCOMPILER|HIP|HCC|SYCL|INTEL_|clang|llvm|has_|AVX|SSS?E|FMA|F16C|BMI|ARM_|arm|aarch64"
    r"|powerpc|x86_64|amd64|OPTIMIZE|FAST_MATH|EXCEPTIONS|GXX_RTTI|cpp_exceptions|cpp_rtti)"
    r"|_OPENMP|_\w+_SOURCE$|_FILE_OFFSET_BITS|_REENTRANT|_DEBUG"
)
_OTHER_SYSTEMS = re.compile(r"(WIN(32|64|NT|DOWS)\w*|MSDOS|OS2|VMS|ANDROID|macintosh|sun|TARGET_OS_\w+)$")
_FOR_THE_BUILD = re.compile(r"(^|_)(EXPORTS|BUILDING|BUILD|COMPILING|COMPILATION|INTERNAL|HAVE)(_|$)|DOXYGEN")


class Standing(Enum):
    AUDITED = "the audit's targets and standards ask for it"
    COMMON = "consumers may well compile so"
    OPEN = "it stands for every choice at once: what a consumer may define is unknown, and not unset"


@dataclass(frozen=True)
class Configuration:
    name: str  # completes "for ..."
    standing: Standing = field(hash=False)  # an Enum is slow to hash
    directives: str = field(repr=False)
    borrows: bool = True  # a header may count on macros from headers that it does not include

    @cached_property
    def macros(self) -> Mapping[str, Macro]:
        found = defined_macros(without_comments(self.directives.encode()))
        return {macro.name: macro for macro in found if not macro.undefined}

    @property
    def is_c(self) -> bool:
        return "__cplusplus" not in self.macros

    @property
    def is_hip(self) -> bool:
        return "__HIP__" in self.macros

    def defining(self, name: str, value: str) -> "Configuration":
        directives = f"{self.directives}\n#define {name} {value}"
        return Configuration(f"code built with -D{name}={value}", Standing.COMMON, directives)

    def alone(self) -> "Configuration":
        return replace(self, name="code that includes no other header first", borrows=False)

    def may_define(self, name: str) -> bool:
        """Of a name that neither it nor the package defines: whether its compiler or the system might."""
        if self.standing is Standing.OPEN and (_CHOSEN.match(name) or name in _FEATURE_MACROS):
            return True
        return name not in _FEATURE_MACROS and may_be_the_systems(name)


def may_be_the_systems(name: str) -> bool:
    pattern = _OF_THE_TOOLCHAIN if name.startswith("_") else _OF_THE_SYSTEM
    return bool(pattern.match(name)) and not is_for_the_build(name)


def is_for_the_build(name: str) -> bool:
    return bool(_FOR_THE_BUILD.search(name))


def is_reserved(name: str) -> bool:
    """Whether it is the compiler's to define, on this system or on another."""
    return name.startswith("_") or name in ("true", "false") or bool(_OTHER_SYSTEMS.match(name))


def is_predefined(name: str) -> bool:
    return name in f"{_LINUX} {_HIP} {_DEVICE}".split()


def configurations_of(options: AuditOptions) -> list[Configuration]:
    """Those of the audit come first, and C++ before C. Where only one can count, the first does."""
    gpus = [target.partition(":")[0] for target in options.targets if target != "host"]
    cxx = [std for std in options.standards if "++" in std]
    c = [std for std in options.standards if "++" not in std]
    given = list(_given(options))

    def made(name: str, predefined: str, is_audited: bool = False) -> Configuration:
        directives = "\n".join([*map(_definition, f"{_LINUX} {predefined}".split()), *given])
        return Configuration(name, Standing.AUDITED if is_audited else Standing.COMMON, directives)

    found = []
    is_hip = bool(gpus or not options.targets) and bool(cxx or not c)
    for std in cxx or ["c++17"]:
        language, suffix = _language(std), f" as {std}" * (len(cxx) > 1)
        found.append(made(f"HIP host code{suffix}", f"{language} {_HIP}", is_hip))
        for gpu in gpus or ["gfx90a"]:
            device = f"{_DEVICE} __{gpu.replace('-', '_')}__ __{gpu.partition('-')[0][:-2].upper()}__"
            found.append(made(f"{gpu} device code{suffix}", f"{language} {_HIP} {device}", is_hip))
        found.append(
            made(f"plain C++{suffix}", f"{language} {_GCC}", "host" in options.targets or not is_hip)
        )
    found.sort(key=lambda one: one.standing is not Standing.AUDITED)
    found += [made("C", f"{_language(std)} {_GCC}", bool(c)) for std in c or ["c17"]]
    found.append(made("C++20", f"{_language('c++20')} {_HIP if is_hip else _GCC}"))
    fixed = [one for one in f"{_LINUX} {_language('c++17')}".split() if not _CHOSEN.match(one)]
    anything = [*map(_definition, [*fixed, "__GNUC__=$gnu", "__cplusplus=$std"]), *given]
    return [*found, Configuration("some consumers", Standing.OPEN, "\n".join(anything))]


def _language(std: str) -> str:
    year = _DRAFTS.get(std[-2:], std[-2:])
    if "++" not in std:
        date = _C_DATES.get(year, 202400)
        return f"__STDC_VERSION__={date}" if date else ""
    date = _CXX_DATES.get(year, 202400)
    features = [name for since, names in _FEATURES.items() if since <= date for name in names.split()]
    return " ".join([f"__cplusplus={date}", _CXX, *(f"__cpp_{name}={date}" for name in features)])


def _definition(define: str) -> str:
    name, equals, value = define.partition("=")
    return f"#define {name} {value if equals else 1}"


def _given(options: AuditOptions) -> Iterator[str]:
    """The audit's own defines, as directives."""
    yield from map(_definition, options.setup.defines)
    flags = options.setup.flags
    for flag, following in zip(flags, (*flags[1:], ""), strict=False):
        if flag.startswith("-D"):
            yield _definition(flag[2:] or following)
        elif flag.startswith("-U"):
            yield f"#undef {flag[2:] or following}"
