"""Places bases and fields one after another, as the Itanium C++ ABI and the System V ABI do."""

from dataclasses import dataclass


def rounded_up(number: int, step: int) -> int:
    return -(-number // step) * step


@dataclass
class Placement:
    """Sizes and alignments are in bytes. The offsets that it gives are in bits."""

    is_union: bool
    pack: int  # the largest alignment of any member, or 0
    alignment: int = 1
    end: int = 0  # bits

    def place(self, size: int, alignment: int) -> int:
        alignment = self._count(alignment)
        return self._take(rounded_up(self.end, 8 * alignment), 8 * size)

    def place_bits(self, width: int, unit: int, is_named: bool, is_packed: bool) -> int:
        """`unit` is the size of the bit-field's type, which it does not straddle unless it is packed."""
        if is_named:
            self._count(1 if is_packed else unit)
        straddles = self.end % (8 * unit) + width > 8 * unit and not (is_packed or self.pack)
        return self._take(rounded_up(self.end, 8 * unit) if straddles or not width else self.end, width)

    @property
    def data_size(self) -> int:
        """Without the padding at its end."""
        return rounded_up(self.end, 8) // 8

    @property
    def size(self) -> int:
        return rounded_up(max(self.data_size, 1), self.alignment)

    def _count(self, alignment: int) -> int:
        alignment = min(alignment, self.pack or alignment)
        self.alignment = max(self.alignment, alignment)
        return alignment

    def _take(self, offset: int, bits: int) -> int:
        offset = 0 if self.is_union else offset
        self.end = max(self.end, offset + bits)
        return offset
