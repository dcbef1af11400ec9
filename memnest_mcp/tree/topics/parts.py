"""The parts of a product, as its paths, commit scopes and branches name them. Pure."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, takewhile
from math import sqrt
from typing import NamedTuple

from ...text.languages.interface import word_set
from ...text.paths import is_prose, is_test

_MIN_SESSIONS = 2
_SPLIT_SHARE, _SPLIT_SIZE = 0.2, 6  # A folder that more sessions changed is split by its files.
_WHOLE = 0.7  # A folder with this share of the files is the product, and no part of it.
# These tell how code is laid out, and not what it does.
_LAYOUT = word_set("""
    app apps assets cmd commands common components core crates docs helpers index init internal java
    lib libs main mod packages pages pkg routes scripts shared source src types ui util utils views
""")
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+(?![a-z])")


class Component(NamedTuple):
    name: str
    where: str  # The folder or file that it mostly stands for.
    sessions: list[str]


def find(
    paths: Mapping[str, Sequence[str]], labels: Mapping[str, str], exists: Callable[[str], bool]
) -> list[Component]:
    """From each session's changed files, and its label: its branch and its commits' scopes.

    A file counts for its nearest folder with a telling name. Where that folder has most of the
    work, or there is none, the file also counts for a part of its own name. Only what still
    `exists` makes a part; a label adds its session to the parts that it names.
    """
    changed_by: dict[str, set[str]] = defaultdict(set)
    for session, changed in paths.items():
        for path in changed:
            changed_by[path].add(session)
    inside = [path for path in changed_by if "/" in path and not path.startswith((".", "/", "~"))]
    code = [path for path in inside if not is_prose(path)]
    folders = {path: _folder(path) for path in (code if 4 * len(code) > len(inside) else inside)}
    below = Counter(top for path in folders for top in accumulate(path.split("/"), posixpath.join))
    folders = {p: top if below[top] <= _WHOLE * len(folders) else "" for p, top in folders.items()}
    in_folder: dict[str, set[str]] = defaultdict(set)
    for path, folder in folders.items():
        in_folder[folder] |= changed_by[path]
    members: dict[str, set[str]] = defaultdict(set)
    locations: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)

    def add(name: str, where: str, sessions: set[str]) -> None:
        if name and name.lower() not in _LAYOUT and exists(where):
            members[key := name_key(name)] |= sessions
            locations[key][name, where] += len(sessions)

    crowded = max(_SPLIT_SIZE, _SPLIT_SHARE * len(paths))
    files = [
        path for path, folder in folders.items() if not folder or len(in_folder[folder]) > crowded
    ]
    for folder, sessions in in_folder.items():
        add(posixpath.basename(folder), f"{folder}/", sessions)
    for path, name in _families(files).items():
        add(name, path, changed_by[path])
    needed = max(_MIN_SESSIONS, sqrt(len(paths)) / 3)  # A longer history has larger parts.
    members = {key: sessions for key, sessions in members.items() if len(sessions) >= needed}
    for session, label in labels.items():
        for key in members.keys() & set(map(name_key, [*label.split(), *_WORD.findall(label)])):
            members[key].add(session)
    return [Component(*locations[k].most_common(1)[0][0], sorted(members[k])) for k in members]


def _folder(path: str) -> str:
    names = list(takewhile(lambda name: not is_test(f"{name}/"), path.split("/")[:-1]))
    while names and names[-1].lower() in _LAYOUT:
        names.pop()
    return "/".join(names)


def _families(paths: Sequence[str]) -> dict[str, str]:
    """The name that each source file shares with those beside it: sync_pull and sync_push."""
    families: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for path in paths:
        folder, file = posixpath.split(path)
        stem, _, suffix = file.partition(".")
        is_source = not (is_test(path) or "." in suffix or suffix == "json")
        if is_source and (first := _WORD.search(stem)):
            families[folder, first[0]][path] = stem
    names = {}
    for stems in families.values():
        columns = zip(*map(_WORD.findall, stems.values()), strict=False)
        shared = list(takewhile(lambda words: len(set(words)) == 1, columns))
        for path, stem in stems.items():
            names[path] = stem[: list(_WORD.finditer(stem))[len(shared) - 1].end()]
    return names


def name_key(name: str) -> str:
    """Without case, punctuation and a plural ending."""
    return re.sub(r"[\W_]|s\W*$", "", name.lower())
