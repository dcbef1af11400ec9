"""File paths as people write them, and the files that a text names. Pure."""

import posixpath
import re
from collections.abc import Sequence

from ..records import MAX_PATH_LENGTH, MAX_REFERENCES

_READ = 100_000  # Characters of a text.
# Patterns are compiled on first use, since most hooks need none of them.
_URL = r"(?<![\w+.-])(?:[a-z][\w+.-]*://|www\.|[\w.-]+@[\w-]+\.)[!-~]*"
_BOLD = r"(?<![/*])\*\*(?![/*])"
# Chinese, Japanese and Korean put their own words right next to a name.
_CJK_EDGES = r"^[\u3040-\ud7af]+(?=[A-Za-z])|(?<=[A-Za-z0-9])[\u3040-\ud7af]+$"
_AFTER_EXTENSION = r"(\.[A-Za-z][A-Za-z0-9]*)[\u3040-\ud7af]+"
_WORD = r"(?:\b[A-Za-z]:(?=[/\\]))?(?:[\w.@+~*$/\\-]|(?<=/)[\[(][\w.-]+[\])])+\(?"
_EXTENSIONS = """
    astro bash bat c cc cfg cjs clj cmake conf cpp cs csproj css csv cxx dart erl ex exs gradle go
    graphql h hcl hpp hs html ini ipynb java jl js json jsonc jsonl jsx kt kts less lock lua md mdx
    mjs mk ml mod nix php plist prisma properties proto ps1 py pyi rb rs rst sass sbt scala scss sh
    sql svelte svg swift tex tf tfvars toml ts tsx txt vue xml yaml yml zig zsh
"""
_WITHOUT_EXTENSION = r"(?:Make|Docker|Container|Jenkins|Gem|Rake|Proc|Vagrant|[Jj]ust)file"
_DOTFILE = r"\.(?:env(?:\.\w+)?|\w+(?:rc|ignore|config|attributes))"
_PROSE = r"\.(?:md|mdx|rst|txt)$|(?:^|/)(?:docs/|[A-Z]+$)"  # The last is such as LICENSE.
_TEST = r"(?:^|[/._-])(?:test|spec)s?_*[/.]|Tests?[/.]|(?:^|/)test(?:_|data|util|ing/)|fixtures"
_LIBRARY = r"(?:[A-Z][\w.]*/)*(?:[A-Z]\w*|node|next|nuxt|vue|react|three|d3)\.js"


def normalized(path: str) -> str:
    """With `/` between its parts, and without `./`, doubled or final slashes."""
    return posixpath.normpath(path.strip().replace("\\", "/"))


def tails(path: str) -> list[str]:
    """`a/b/c.py`, `b/c.py` and `c.py`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def folders(path: str) -> list[str]:
    """`a` and `a/b` for `a/b/c.py`."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


def is_absolute(path: str) -> bool:
    """Of a normalized path, whichever system it was written on."""
    return path.startswith(("/", "~/")) or path[1:3] == ":/"


def is_prose(path: str) -> bool:
    return bool(re.search(_PROSE, path))


def is_test(path: str) -> bool:
    return bool(re.search(_TEST, path)) and not is_prose(path)


def is_tooling(path: str) -> bool:
    """Whether it is in a hidden folder, such as .github."""
    return path.startswith(".") and "/" in path


def means(written: str, path: str) -> bool:
    """Whether what a text calls `written` may be the repository's `path`."""
    shorter, longer = (path, written) if is_absolute(written) else (written, path)
    return f"/{longer}".endswith(f"/{shorter}")


def possible_paths(text: str) -> list[str]:
    """The words that may be paths. Only a repository can decide on `os.path` or `and/or`."""
    text = re.sub(_AFTER_EXTENSION, r"\1 ", re.sub(f"{_URL}|{_BOLD}", " ", text[:_READ]))
    found: dict[str, None] = {}
    for word in re.findall(_WORD, text):
        if len(word) > MAX_PATH_LENGTH or word.endswith("(") or re.search(r"[*$]", word):
            continue  # A call, a pattern or a variable.
        word = re.sub(_CJK_EDGES, "", word.rstrip(".-").lstrip("@+-"))
        if re.search(r"\w[/\\]\.?\w|\.[A-Za-z]", word) or re.fullmatch(_WITHOUT_EXTENSION, word):
            found[normalized(word)] = None
    return list(found)


def mentions(text: str, paths: Sequence[str] = ()) -> list[str]:
    """The words that look like files, except those that abbreviate one of `paths`.

    An absolute one starts with `/`, whatever its drive or home folder.
    """
    files = [word for word in possible_paths(text) if looks_like_file(word)][:MAX_REFERENCES]
    vague = (w for w in files if not any(means(w, path) and w != path for path in paths))
    return [re.sub(r"^(?:~|[A-Za-z]:)/", "/", word) for word in vague]


def looks_like_file(word: str) -> bool:
    first, name = word.partition("/")[0], posixpath.basename(word)
    if re.fullmatch(_LIBRARY, word) or (first != word and re.search(r"\w\.[a-z]+$", first)):
        return False  # Node.js, or github.com/team/app.js.
    stem, _, extension = name.rpartition(".")
    if stem and extension in _EXTENSIONS.split():
        return True
    in_folder = stem and first != word and re.fullmatch("[a-z][a-z0-9]{1,5}", extension)
    return bool(in_folder or re.fullmatch(f"{_WITHOUT_EXTENSION}|{_DOTFILE}", name))
