"""The places, other than records and indexes, that can hold a record's text."""

import json
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from ..records import Record
from ..store import copies
from ..store.schema import BACKUPS
from ..store.store import Store

VIEW = "view.html"
_MOST_NEEDLES = 200
_CHUNK = 1 << 22


def remove_copies(store: Store, all_backups: bool) -> list[str]:
    """Delete the page, and the automatic backups that hold removed text. Returns the failures."""
    backups = store.home / BACKUPS
    doomed = [
        *store.home.glob(VIEW),
        *store.home.glob(f".{VIEW}.*.tmp"),
        *backups.glob(".*.tmp*"),
        *(
            p
            for p in automatic_backups(store)
            if all_backups or copies.holds_removed_text(store, p)
        ),
    ]
    left = []
    for path in doomed:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            left.append(f"{path} ({error.strerror})")
    return left


def automatic_backups(store: Store) -> list[Path]:
    """Those taken before a migration or a restore. One that a person put there is theirs."""
    found = (store.home / BACKUPS).glob("*.db*")
    return sorted(path for path in found if re.match(r"(?:format-\d+|before-restore)-", path.name))


def needles(records: Sequence[Record]) -> list[str]:
    """Stretches of text that JSON does not escape, long enough to be found only in a copy."""
    sample = records[:: len(records) // _MOST_NEEDLES + 1]
    stretches = (re.search(r'[^"\\\x00-\x1f]{16,60}', record.text) for record in sample)
    return [stretch[0] for stretch in stretches if stretch]


def strays(store: Store, texts: Sequence[str]) -> list[Path]:
    """Other files under the home folder that hold one of `texts`, such as an export."""
    # The database is never opened here: closing it would drop this process's locks on it.
    live = {store.db.path.with_name(store.db.path.name + end) for end in ("", "-wal", "-shm")}
    own = {store.home / name for name in ("index", "locks")}
    files = (p for p in store.home.rglob("*") if p not in live and own.isdisjoint(p.parents))
    return sorted(path for path in files if path.is_file() and _holds(path, texts))


def labels_holding(store: Store, text: str) -> list[str]:
    """The names and notes in the database, outside any record, that hold `text`."""
    labels = {}
    for project in store.projects.all():
        aliases = [value for kind, value in store.projects.aliases(project) if kind != "id"]
        where = f"the name or a path of the project {project.name!r} (purge it with --project)"
        labels[where] = "\n".join([project.name, *aliases])
    for secret in store.secrets.current():
        labels[f"the key or note of the secret {secret.key!r}"] = f"{secret.key}\n{secret.note}"
    return [where for where, label in labels.items() if folded(text) in folded(label)]


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def export_holds(path: Path, ids: Collection[str], texts: Sequence[str]) -> bool:
    """Whether an export has one of `texts`, or more than a tombstone for one of `ids`."""
    try:
        with path.open("rb") as file:
            for line in file:
                # The format starts each line with the id and the text.
                start = re.match(rb'\{"id":("(?:[^"\\]|\\.)*"),"text":"[^"]', line)
                if start and json.loads(start[1]) in ids:
                    return True
    except (OSError, ValueError):
        return True
    return _holds(path, texts)


def _holds(path: Path, texts: Sequence[str]) -> bool:
    spellings = {s for text in texts for s in (text, json.dumps(text, ensure_ascii=False)[1:-1])}
    wanted = [spelling.encode(errors="replace").lower() for spelling in spellings]
    if not wanted:
        return False
    overlap, window = max(map(len, wanted)), b""
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                window = window[-overlap:] + chunk.lower()
                if any(needle in window for needle in wanted):
                    return True
    except OSError:
        return False
    return False
