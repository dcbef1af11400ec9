"""Where erased text can remain, indexes aside: in a record's fields, in backups, in other files."""

import json
import re
import shutil
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from ..records import Record
from ..redaction import invariant_part, mask_known, worth_masking
from ..settings import PAGE
from ..store.erasure import Erasure
from ..store.schema import BACKUPS
from ..store.store import Store
from ..system.files import remove_drafts
from ..text.markdown import without_links

LOCK = "erase"  # Held by a restore too, so that neither works on what the other is changing.
RESTORING = ".restoring-"  # Starts the name of the folder in which a backup is prepared.
_MAX_SEARCH_STRINGS = 200
_CHUNK = 1 << 22
_AS_TYPED = str.maketrans("‘’“”\u2010\u2013", "''\"\"--")  # Models write typographic marks.


def leaks(store: Store, secrets: list[str]) -> list[Record]:
    """The records that contain one of these values in clear."""
    found: dict[str, Record] = {}
    for value in filter(worth_masking, secrets):
        suspects = Erasure(store).find(containing=invariant_part(value) or None)
        found |= {r.id: r for r in suspects if mask_known(all_text(r), [value])[1]}
    return list(found.values())


def all_text(record: Record) -> str:
    """The texts that masking reaches, and the node of a summary, each on a line of its own."""
    texts = [record.summarizes or ""]

    def collect(text: str) -> str:
        texts.append(text)
        return text

    record.masked(collect)
    return "\n".join(texts)


def remove_copies(store: Store, all_backups: bool) -> list[str]:
    """Delete the page, and the automatic backups with removed text. Returns the failures."""
    # Drafts go even while they are written, since they may have been read before the purge.
    drafts = [*store.home.glob(f".{PAGE}.*.tmp"), *(store.home / BACKUPS).glob(".*.tmp*")]
    to_delete = [*store.home.glob(PAGE), *drafts]
    for backup in automatic_backups(store):
        if all_backups or Erasure(store).has_leftovers_in(backup):
            to_delete.append(backup)
    return _delete(to_delete) + remove_leftovers(store)


def remove_leftovers(store: Store) -> list[str]:
    """Delete what killed processes left half written. For the holder of LOCK."""
    for folder in (store.home, store.home / BACKUPS):
        remove_drafts(folder, "*")
    return _delete([*(store.home / BACKUPS).glob(f"{RESTORING}*")])


def _delete(paths: Sequence[Path]) -> list[str]:
    left = []
    for path in paths:
        try:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            left.append(f"{path} ({error.strerror})")
    return left


def automatic_backups(store: Store) -> list[Path]:
    """Those taken before a migration or a restore. A file that the user put there is not one."""
    found = (store.home / BACKUPS).glob("*.db*")
    return sorted(path for path in found if re.match(r"(?:format-\d+|before-restore)-", path.name))


def search_strings(records: Sequence[Record]) -> list[str]:
    """Stretches of text that JSON does not escape, long enough to be found only in a copy."""
    sample = records[:: len(records) // _MAX_SEARCH_STRINGS + 1]
    stretches = (re.search(r'[^"\\\x00-\x1f]{16,60}', record.text) for record in sample)
    return [stretch[0] for stretch in stretches if stretch]


def other_files_containing(store: Store, texts: Sequence[str]) -> list[Path]:
    """Other files under the home folder that contain one of `texts`, such as an export."""
    # The database is never opened here: closing it would drop this process's locks on it.
    live = {store.db.path.with_name(store.db.path.name + end) for end in ("", "-wal", "-shm")}
    own = {store.home / name for name in ("index", "locks")}
    files = (p for p in store.home.rglob("*") if p not in live and own.isdisjoint(p.parents))
    return sorted(path for path in files if path.is_file() and _file_contains(path, texts))


def labels_containing(store: Store, text: str) -> list[str]:
    """The names and notes in the database, outside any record, that contain `text`."""
    labels = {}
    for project in store.projects.all():
        aliases = [value for kind, value in store.projects.aliases(project) if kind != "id"]
        where = f"the name or a path of the project {project.name!r} (purge it with --project)"
        labels[where] = "\n".join([project.name, *aliases])
    for secret in store.secrets.current():
        labels[f"the key or note of the secret {secret.key!r}"] = f"{secret.key}\n{secret.note}"
    return [where for where, label in labels.items() if has_phrase(label, text)]


def has_phrase(text: str, phrase: str) -> bool:
    """In any case, spacing and markup, and also if it wraps onto a quoted or commented line."""
    between_words = r"[*_`]*+(?:\s++[*_`]*|[^\S\n]*+\n\W*?)"
    pattern = between_words.join(map(re.escape, _folded(phrase).split()))
    return any(re.search(pattern, _folded(form)) for form in {text, without_links(text)})


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_AS_TYPED)


def export_contains(lines: bytes, ids: Collection[str], texts: Sequence[str]) -> bool:
    """Whether an export has one of `texts`, or more than a tombstone for one of `ids`."""
    # The format starts each line with the id and the text.
    starts = re.finditer(rb'(?m)^\{"id":("(?:[^"\\]|\\["\\])*"),"text":"[^"]', lines)
    if any(json.loads(start[1].decode(errors="replace"), strict=False) in ids for start in starts):
        return True
    return any(map(lines.lower().__contains__, _spellings(texts)))


def _spellings(texts: Sequence[str]) -> list[bytes]:
    spellings = {s for text in texts for s in (text, json.dumps(text, ensure_ascii=False)[1:-1])}
    return [spelling.encode(errors="replace").lower() for spelling in spellings]


def _file_contains(path: Path, texts: Sequence[str]) -> bool:
    if not (wanted := _spellings(texts)):
        return False
    overlap, window = max(map(len, wanted)), b""
    with suppress(OSError), path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            window = window[-overlap:] + chunk.lower()
            if any(needle in window for needle in wanted):
                return True
    return False
