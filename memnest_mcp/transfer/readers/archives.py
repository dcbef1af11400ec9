"""Reads the conversations in a zip that ChatGPT or claude.ai sent, without unpacking it."""

import io
import posixpath
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ..drafts import Draft, Source
from . import chats
from .decoding import lines_of
from .json_files import read_json

MAGIC = (b"PK\3\4", b"PK\5\6")
_INNER = r"(?:^|/)conversations[^/]*\.zip$"  # OpenAI's privacy portal sends a zip of zips.
_MAX_RATIO = 100  # Conversations shrink to about a fifth.
_ALWAYS_ALLOWED = 32 << 20
_ENCRYPTED = 1
_UNPACK = "unpack it and import the folder"


def read_zip(file: IO[bytes], source: Source) -> Iterator[Draft]:
    room = max(_ALWAYS_ALLOWED, _MAX_RATIO * file.seek(0, io.SEEK_END))

    def read(file: IO[bytes], source: Source, wanted: str) -> Iterator[Draft]:
        nonlocal room
        with ZipFile(file) as archive:
            infos = [info for info in archive.infolist() if re.search(wanted, info.filename)]
            infos = [info for info in infos if "/._" not in info.filename]  # macOS's metadata.
            if not infos and not re.fullmatch(chats.PART, PurePath(source.name).stem):
                raise source.error(f"it has no chats from ChatGPT or claude.ai; {_UNPACK}")
            # `ZipFile` gives no more than the stated size, and inflates a little at a time.
            room -= sum(info.file_size for info in infos)
            if room < 0:
                cause = f"it unpacks to over {_MAX_RATIO} times its size, as no export does"
                raise source.error(f"{cause}; if you trust it, {_UNPACK}")
            for info in sorted(infos, key=lambda info: info.filename):
                plain = info.compress_type in (ZIP_STORED, ZIP_DEFLATED)
                if info.flag_bits & _ENCRYPTED or not plain:
                    raise source.error(f"it has a password or an unusual compression; {_UNPACK}")
                name = f"{source.name}/{posixpath.basename(info.filename)}"
                inner = replace(source, name=name, masked=0)
                with archive.open(info) as member:
                    if name.lower().endswith(".zip"):
                        yield from read(member, inner, chats.FILES)
                    else:
                        yield from read_json(lines_of(member, "utf-8", inner), inner)
                source.masked += inner.masked

    try:
        yield from read(file, source, f"{chats.FILES}|{_INNER}")
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
        raise source.error("the zip is damaged or cut short; download it again") from None
