"""The headers that come with the language, the system or the compiler, and so with no package of their own."""

import re


def _names(text: str, ending: str = "") -> frozenset[str]:
    return frozenset(f"{name}{ending}" for name in text.split())


CXX_HEADERS = _names(
    """algorithm any array atomic barrier bit bitset cassert ccomplex cctype cerrno cfenv cfloat charconv chrono
    cinttypes ciso646 climits clocale cmath codecvt compare complex concepts condition_variable contracts coroutine
    csetjmp csignal cstdalign cstdarg cstdbool cstddef cstdint cstdio cstdlib cstring ctgmath ctime cuchar cwchar
    cwctype debugging deque exception execution expected filesystem flat_map flat_set format forward_list fstream
    functional future generator hazard_pointer hive initializer_list inplace_vector iomanip ios iosfwd iostream
    istream iterator latch limits linalg list locale map mdspan memory memory_resource meta mutex new numbers numeric
    optional ostream print queue random ranges ratio rcu regex scoped_allocator semaphore set shared_mutex simd
    source_location span spanstream sstream stack stacktrace stdexcept stdfloat stop_token streambuf string
    string_view strstream syncstream system_error text_encoding thread tuple type_traits typeindex typeinfo
    unordered_map unordered_set utility valarray variant vector version"""
)
_C = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg
    stdatomic stdbit stdbool stdckdint stdcountof stddef stdint stdio stdlib stdnoreturn string tgmath threads time
    uchar wchar wctype"""
_POSIX = """aio cpio devctl dirent dlfcn endian fcntl fmtmsg fnmatch ftw glob grp iconv langinfo libgen libintl
    monetary mqueue ndbm netdb nl_types poll pthread pwd regex sched search semaphore spawn strings stropts syslog tar
    termios trace ulimit unistd utime utmpx wordexp"""
_LIBC = """aliases alloca ar argp argz byteswap elf envz err error execinfo features fpu_control fstab fts getopt
    gshadow ieee754 ifaddrs lastlog link malloc mcheck memory mntent obstack paths printf pty resolv shadow stdio_ext
    syscall sysexits termio ucontext utmp values wait"""
_COMPILER = "altivec cpuid cxxabi mm3dnow mm_malloc omp openacc quadmath stdfix unwind varargs"
_C_HEADERS = _names(f"{_C} {_POSIX} {_LIBC} {_COMPILER}", ".h")
_FOLDERS = _names(
    """arpa asm asm-generic backward bits debug experimental ext gnu linux net netinet netpacket parallel
    sanitizer sys tr1 tr2"""
)
_INTRINSICS = re.compile(r"(\w*intrin|arm_\w+|riscv_\w+|__\w+)\.h")


def is_standard(spelling: str) -> bool:
    folder, slash, _ = spelling.partition("/")
    if slash:
        return folder in _FOLDERS or "cuda_wrappers/" in spelling  # clang's
    return spelling in CXX_HEADERS or spelling in _C_HEADERS or bool(_INTRINSICS.fullmatch(spelling))
