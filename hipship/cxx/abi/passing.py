"""Where a value travels in a call, by the System V rules for x86-64."""

from hipship.cxx.abi.model import Abi, Form, Type

_IN_REGISTERS = 16  # bytes
_BY_ADDRESS, ON_THE_STACK = "through a hidden pointer", "on the stack"


def passing(abi: Abi, type_: Type, is_result: bool) -> str:
    """In words that follow "passed"."""
    record = abi.record(type_)
    if record and not record.is_trivial:
        return _BY_ADDRESS
    in_memory = _BY_ADDRESS if is_result else ON_THE_STACK
    if abi.sized(type_).size > _IN_REGISTERS:
        return in_memory
    registers: dict[int, str] = {}
    for one in abi.scalars(type_):
        form, size = one.type.form, one.type.size
        if not one.bits and size and one.offset % (8 * min(size, 8)):
            return in_memory
        if one.type.key == "long double":
            return "on the x87 stack" if is_result else in_memory
        for word in range(one.offset // 64, -(-(one.offset + (one.bits or 8 * size)) // 64)):
            is_float = form in (Form.FLOAT, Form.VECTOR) and registers.get(word) != "an integer"
            registers[word] = "a floating-point" if is_float else "an integer"
    kinds = [registers[word] for word in sorted(registers)]
    return f"in {' and '.join(kinds)} register" if kinds else "in no register"


def is_returned_in_registers(abi: Abi, type_: Type) -> bool:
    """Then a caller that expects no result is not disturbed by it."""
    return passing(abi, type_, is_result=True).endswith("register")
