"""Puts OpenPGP signatures into an RPM's signature section. The header and the payload are not touched.

rpmsign is not used, since it would parse a package with the key in its reach. It also dates a signature by
the clock, and before rpm 6 it does not write the signature of a v6 package.
"""

import base64
import struct
from typing import NamedTuple

from hipship.packages.intake import Damaged

_LEAD_SIZE, _INTRO_SIZE = 96, 16
_LEAD_MAJOR, _MAJOR_OF_V6 = 4, 4
_ROW = struct.Struct(">IIiI")  # tag, type, offset, count

_BINARY, _STRING_ARRAY = 7, 8
_WIDTHS = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, _BINARY: 1}  # The other types are strings.

_REGION, _OPENPGP = 62, 278
_RSA_HEADER, _DSA_HEADER, _RSA_BODY, _DSA_BODY, _PGP5 = 268, 267, 1002, 1005, 1006
_REPLACED = (_REGION, _OPENPGP, _RSA_HEADER, _DSA_HEADER, _RSA_BODY, _DSA_BODY, _PGP5)
# By the signature's version, and OpenPGP's number for the algorithm: RSA, DSA and EdDSA.
_TAGS = {
    (4, 1): (_RSA_HEADER, _RSA_BODY),
    (4, 17): (_DSA_HEADER, _DSA_BODY),
    (4, 22): (_DSA_HEADER, _DSA_BODY),
}


class _Value(NamedTuple):
    type: int
    number: int
    data: bytes


def with_signatures(start: bytes, of_header: bytes, of_body: bytes | None = None) -> bytes:
    """`start`, which is all that precedes the header, with these binary signatures in place of any others.

    The body is the header and the payload together.
    """
    values = {tag: value for tag, value in _read(start[_LEAD_SIZE:]).items() if tag not in _REPLACED}
    header_tag, body_tag = _TAGS[_form(of_header)]
    values[header_tag] = _Value(_BINARY, len(of_header), of_header)
    if of_body:
        values[body_tag] = _Value(_BINARY, len(of_body), of_body)
    if start[_LEAD_MAJOR] >= _MAJOR_OF_V6:  # rpm 6 reads this one, and rpm 4 the other.
        values[_OPENPGP] = _Value(_STRING_ARRAY, 1, base64.b64encode(of_header) + b"\0")
    return start[: _LEAD_SIZE + 8] + _write(values)


def is_readable_by_rpm(signature: bytes) -> bool:
    """By rpm 4 too, which cannot import an ECDSA key."""
    return _form(signature) in _TAGS


def _form(packet: bytes) -> tuple[int, int]:
    """gpg writes a packet of the legacy format, whose first byte tells how long its length is (RFC 9580, 4.2.2)."""
    version, _, algorithm = packet[1 + (1 << (packet[0] & 3)) :][:3]
    return version, algorithm


def _read(section: bytes) -> dict[int, _Value]:
    rows, size = struct.unpack_from(">II", section, 8)
    table_end = _INTRO_SIZE + rows * _ROW.size
    store, values = section[table_end : table_end + size], {}
    if rows > 32:  # rpm's own limit
        raise Damaged("the RPM signature has too many tags")
    for tag, kind, offset, number in _ROW.iter_unpack(section[_INTRO_SIZE:table_end]):
        if kind in _WIDTHS:
            end = offset + number * _WIDTHS[kind]
        else:
            end = offset + sum(len(text) + 1 for text in store[offset:].split(b"\0", number)[:number])
        if end > size:
            raise Damaged("the RPM signature points outside itself")
        values[tag] = _Value(kind, number, store[offset:end])
    return values


def _write(values: dict[int, _Value]) -> bytes:
    """The section after its magic: one region that holds every tag, in order, padded to eight bytes."""
    table, store, rows = b"", b"", len(values) + 1
    for tag, value in sorted(values.items()):
        store += bytes(-len(store) % _WIDTHS.get(value.type, 1))
        table += _ROW.pack(tag, value.type, len(store), value.number)
        store += value.data
    table = _ROW.pack(_REGION, _BINARY, len(store), _ROW.size) + table
    store += _ROW.pack(_REGION, _BINARY, -rows * _ROW.size, _ROW.size)
    return struct.pack(">II", rows, len(store)) + table + store + bytes(-len(store) % 8)
