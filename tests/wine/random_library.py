"""Writes a DLL that only forwards ProcessPrng, which Rust programs need and wine 8 lacks."""

import sys
from pathlib import Path
from struct import pack

SECTION, SECTOR = 0x1000, 0x200
NAMES = [b"bcryptprimitives.dll\0", b"ProcessPrng\0", b"advapi32.SystemFunction036\0"]


def exports():
    library = SECTION + 50
    function = library + len(NAMES[0])
    forwarded_to = function + len(NAMES[1])
    directory = pack("<12x7I", library, 1, 1, 1, SECTION + 40, SECTION + 44, SECTION + 48)
    return directory + pack("<IIH", forwarded_to, function, 0) + b"".join(NAMES)


def headers(size):
    dos = b"MZ".ljust(60, b"\0") + pack("<I", 64)
    coff = b"PE\0\0" + pack("<HH12xHH", 0x8664, 1, 240, 0x2022)
    layout = pack("<H22xQII", 0x20B, 0x190000000, SECTION, SECTOR)
    versions = pack("<6H4x", 6, 0, 0, 0, 6, 0)
    sizes = pack("<II4xHH4Q4xI", 2 * SECTION, SECTOR, 3, 0x160, *[SECTION] * 4, 16)
    directories = pack("<II120x", SECTION, size)
    section = pack("<8s4I12xI", b".edata", size, SECTION, SECTOR, SECTOR, 0x40000040)
    return dos + coff + layout + versions + sizes + directories + section


if __name__ == "__main__":
    table = exports()
    parts = [headers(len(table)), table]
    Path(sys.argv[1]).write_bytes(b"".join(part.ljust(SECTOR, b"\0") for part in parts))
