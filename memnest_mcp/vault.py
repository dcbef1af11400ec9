"""Secrets, sealed with AES-256-GCM under a key that is kept beside the store and never in it."""

import json
import os
import re
from contextlib import suppress

from .errors import InputError, VaultError
from .records import well_formed
from .redaction import redact
from .settings import VAULT_KEY
from .store.secrets import Secret
from .store.store import Store
from .system import times
from .system.files import write_atomically

MAX_VALUE_BYTES = 12_000  # As JSON. A reply has room for 16 KB, and a secret is never clipped.
MAX_NOTE_LENGTH = 500
_NAME = re.compile(r"\w[\w.:/@ -]{0,127}")
_KEY_BYTES = 32
_NONCE_BYTES = 12


class Vault:
    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._secrets = store.secrets
        self.key_file = store.home / VAULT_KEY

    def set(self, key: str, value: str, *, note: str = "", overwrite: bool = False) -> None:
        _check(key, value, note)
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        # The write lock also keeps two first secrets from each making a key.
        with self._db.write():
            old = self._secrets.get(key)
            if old and not overwrite:
                raise InputError(f"the secret {key!r} exists; set overwrite to replace it")
            known = [value, *self.values()]
            if redact(key, known)[1]:
                raise InputError("a secret's key is listed openly, so it must not contain a secret")
            if not self.key_file.exists():
                write_atomically(self.key_file, os.urandom(_KEY_BYTES).hex().encode())
            nonce = os.urandom(_NONCE_BYTES)
            sealed = nonce + AESGCM(self._key()).encrypt(nonce, value.encode(), key.encode())
            note = redact(well_formed(note or (old.note if old else "")), known)[0]
            now = times.now()
            self._secrets.put(Secret(key, sealed, note, old.created_at if old else now, now))
            for secret in self._secrets.current():  # An older note may contain the new value.
                note, masked = redact(secret.note, known)
                if masked:
                    self._secrets.set_note(secret.key, note)

    def get(self, key: str) -> str:
        return self._unseal([self._find(key)])[0]

    def delete(self, key: str) -> None:
        self._secrets.retire(self._find(key).key)

    def all(self) -> list[Secret]:
        return self._secrets.current()

    def values(self, key: str | None = None) -> list[str]:
        """Every value that the vault, or one key in it, has or has had."""
        return self._unseal([s for s in self._secrets.ever() if key in (None, s.key)])

    def problem(self) -> str | None:
        """Why the vault cannot be read, if it cannot."""
        try:
            self.values()
        except VaultError as error:
            return str(error)
        return None

    def notices(self) -> list[str]:
        problem = self.problem()
        effect = "stored secrets are not being masked, and records that have one are withheld"
        return [f"{effect}, as {problem}"] if problem else []

    def opened(self, secrets: list[Secret]) -> dict[Secret, str]:
        """The values of those of `secrets` that were sealed with this vault's key."""
        values = {}
        for secret in secrets:
            with suppress(VaultError):
                values[secret] = self._unseal([secret])[0]
        return values

    def known(self) -> list[str]:
        """The values to mask. There are none while the key is missing, which `notices` reports."""
        try:
            return self.values()
        except VaultError:
            return []

    def reset(self) -> None:
        """Give up every secret, for when the key is lost. The old key file is set aside."""
        with self._db.write():
            self._secrets.clear()
            if self.key_file.exists():
                self.key_file.replace(f"{self.key_file}.{times.now():%Y%m%d-%H%M%S}.old")

    def _find(self, key: str) -> Secret:
        if secret := self._secrets.get(well_formed(key)):
            return secret
        raise InputError(f"no secret {key[:128]!r}; list the secrets to see their keys")

    def _unseal(self, secrets: list[Secret]) -> list[str]:
        if not secrets:
            return []
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        cipher = AESGCM(self._key())
        try:
            return [
                cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], key.encode()).decode()
                for key, sealed, *_ in secrets
            ]
        except (InvalidTag, ValueError):
            raise self._locked("does not open the secrets") from None

    def _key(self) -> bytes:
        try:
            key = bytes.fromhex(self.key_file.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise self._locked(f"cannot be read ({error.strerror})") from None
        except ValueError:
            key = b""
        if len(key) != _KEY_BYTES:
            raise self._locked("is damaged")
        return key

    def _locked(self, reason: str) -> VaultError:
        return VaultError(
            f"the vault's key {self.key_file} {reason}; put the original file back, "
            "or give up all secrets with `memnest-mcp secret reset`"
        )


def _check(key: str, value: str, note: str) -> None:
    if not _NAME.fullmatch(key):
        raise InputError("a secret's key is 1 to 128 letters, digits, spaces and `_ . : / @ -`")
    if key.endswith(" "):
        raise InputError("the key ends with a space; remove it")
    if not value:
        raise InputError("the value is empty; give the secret itself")
    if value != well_formed(value):
        raise InputError("the value is not valid Unicode text; encode it as base64 first")
    if len(json.dumps(value, ensure_ascii=False).encode()) > MAX_VALUE_BYTES:
        raise InputError(f"the value is over {MAX_VALUE_BYTES:,} bytes; keep it in a file instead")
    if len(note) > MAX_NOTE_LENGTH:
        raise InputError(f"the note is over {MAX_NOTE_LENGTH} characters; shorten it")
