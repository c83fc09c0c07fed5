"""The `{workspace-path-hash}` of `build.build-dir`. Cargo records it nowhere, so it has to be computed."""

import os

_MASK = (1 << 64) - 1
_INITIAL = b"somepseudorandomlygeneratedbytes"  # SipHash's state under a key of zeros


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> (64 - bits)) & _MASK


def _mix(v: list[int], rounds: int) -> int:
    for _ in range(rounds):
        for a, b, bits, turns in ((0, 1, 13, 32), (2, 3, 16, 0), (2, 1, 17, 32), (0, 3, 21, 0)):
            total = (v[a] + v[b]) & _MASK
            v[a], v[b] = _rotated(total, turns), _rotated(v[b], bits) ^ total
    return v[0] ^ v[1] ^ v[2] ^ v[3]


def _stable_hash(data: bytes) -> int:
    """SipHash-1-3 with 128 bits of output, folded to 64 as rustc's stable hasher folds them."""
    v = [int.from_bytes(_INITIAL[at : at + 8]) for at in range(0, 32, 8)]
    v[1] ^= 0xEE
    data += bytes(7 - len(data) % 8) + bytes([len(data) % 256])
    for at in range(0, len(data), 8):
        word = int.from_bytes(data[at : at + 8], "little")
        v[3] ^= word
        _mix(v, 1)
        v[0] ^= word
    v[2] ^= 0xEE
    low = _mix(v, 3)
    v[1] ^= 0xDD
    return (3 * low + _mix(v, 3)) & _MASK


def workspace_path_hash(manifest: str) -> str:
    """Rust hashes a path as its components, and then a number made of their lengths."""
    drive, path = os.path.splitdrive(os.path.realpath(manifest))
    data = b"\x02" + os.fsencode(drive[0].upper()) if drive else b""  # Windows's `\\?\C:`
    lengths = 0
    for component in map(os.fsencode, filter(None, path.split(os.sep))):
        data += component
        lengths = _rotated((lengths + len(component)) & _MASK, 62)
    digits = _stable_hash(data + lengths.to_bytes(8, "little")).to_bytes(8, "little").hex()
    return os.path.join(digits[:2], digits[2:])
