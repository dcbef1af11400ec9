"""Sealing sync files with keys that come from a passphrase.

scrypt turns the passphrase into a root key, and that into one key for each machine, salted with the
machine's random id. Machines therefore need agree on nothing but the passphrase, and the passphrase
itself is never stored. A file is a nonce, its zstd-compressed content under AES-256-GCM, and a
checksum, which tells a damaged file from one that was sealed with another passphrase.
"""

import json
import os
import unicodedata
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from ...errors import InputError
from ...records import derived_id
from ...system.files import write_atomically
from .folder import Part

# scrypt's N. The machine's key has OWASP's figure, which takes 128 MB. The root key has no salt of
# its own, so its cost only guards the passphrase from someone who can already read the store.
ROOT_COST, MACHINE_COST = 2**15, 2**17
_KEY_BYTES, _NONCE_BYTES, _CHECKSUM_BYTES = 32, 12, 4


class WrongKeyError(InputError):
    """The file arrived whole, but does not open."""


@dataclass
class Keys:
    _root: bytes = field(repr=False)
    _machines: dict[str, bytes] = field(default_factory=dict, repr=False)

    @classmethod
    def derive(cls, passphrase: str) -> Self:
        # macOS may hand over Hangul and accents decomposed.
        typed = unicodedata.normalize("NFKC", passphrase).strip().encode(errors="surrogatepass")
        return cls(_scrypt(typed, b"memnest3", ROOT_COST))

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged."""
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            keys = {name: bytes.fromhex(key) for name, key in json.loads(path.read_bytes()).items()}
            if all(len(key) == _KEY_BYTES for key in keys.values()):
                return cls(keys.pop("root"), keys)
        return None

    def save(self, path: Path) -> None:
        """In a private file, with the machines' keys, since each is slow to derive."""
        if self != self.load(path):
            keys = {"root": self._root} | self._machines
            write_atomically(path, json.dumps(keys, default=bytes.hex).encode())

    @property
    def fingerprint(self) -> str:
        return derived_id(self._root.hex())

    def seal(self, part: Part, content: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        packed = zstandard.compress(content, level=1)
        sealed = nonce + self._cipher(part).encrypt(nonce, packed, part.label.encode())
        return sealed + _checksum(sealed)

    def open(self, part: Part) -> bytes:
        """The file's content. Raises InputError, which names the file and the remedy."""
        try:
            data = part.path.read_bytes()
        except OSError as error:
            raise InputError(f"{part.path}, which cannot be read ({error.strerror})") from None
        sealed, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
        if len(sealed) <= _NONCE_BYTES or checksum != _checksum(sealed):
            raise InputError(
                f"{part.path}, which is half copied, damaged or altered; wait for your sync "
                "service, or delete the file, and its machine will write it again"
            )
        nonce, encrypted = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        try:
            packed = self._cipher(part).decrypt(nonce, encrypted, part.label.encode())
        except InvalidTag:
            raise WrongKeyError(
                f"{part.path}, which was sealed with another passphrase, or altered; "
                "run `memnest-mcp sync DIR` on the machine that has the wrong one"
            ) from None
        return zstandard.decompress(packed)

    def fit(self, parts: list[Part]) -> dict[str, bool]:
        """For each machine that has an undamaged file: whether any of its files opens."""
        fits: dict[str, bool] = {}
        for part in parts:
            if not fits.get(part.machine):
                try:
                    self.open(part)
                    fits[part.machine] = True
                except WrongKeyError:
                    fits[part.machine] = False
                except InputError:
                    continue
        return fits

    def _cipher(self, part: Part) -> AESGCM:
        if part.machine not in self._machines:
            self._machines[part.machine] = _scrypt(self._root, part.machine.encode(), MACHINE_COST)
        return AESGCM(self._machines[part.machine])


def _scrypt(secret: bytes, salt: bytes, cost: int) -> bytes:
    return Scrypt(salt, _KEY_BYTES, n=cost, r=8, p=1).derive(secret)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
