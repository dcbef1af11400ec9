"""Grades a value by how much it looks like a secret, whatever its context."""

import re
from enum import IntEnum

from . import shapes
from .randomness import is_generated, is_grouped_key, is_scrambled

Span = tuple[int, int]


class Grade(IntEnum):
    PLACEHOLDER = 0  # ${DB_PASSWORD}, <your key>, /run/secrets/db
    ORDINARY = 1  # required, config.token, argon2id
    WORD = 2  # swordfish, 482913
    IDENTIFIER = 3  # blue-fish-v2, cl100k_base
    HASH = 4  # What could be a commit hash, a UUID or another id.
    MIXED = 5  # hunter2, Blue-fish-7
    DIGEST = 6  # A long hexadecimal number, which is a key or a checksum.
    STRONG = 7  # Tr0ub4dor, Winter2026!
    RANDOM = 8  # A long key from a generator.


MAX_GRADED = 100  # Only a value's start is graded, which bounds the time of the patterns.
_MIN_RANDOM_LENGTH = 20

# What people make up to meet a site's rules for passwords.
_MADE_UP = r"""(?x)
    (?= [^\s/(\[<{:=]{8,32}$ ) (?= .*[g-z] ) (?! .*\.\. | \d+\* | (?:[a-z\d]+-){3} )
    (?! [a-z][\w.+-]{2,}@ (?:[a-z][\w-]*[.-][\w.-]*|\^?\d\d?|\^?\d+\.\d.*) $ )  # host, version
    (?: (?=.*\d) \w.*[!$%^&*@#] (?!\w+\.\w)                           # a digit and a sign
      | [\w-]*[A-Za-z] (?<![Ll]og) (?<![Ss](?=3)) [0134]{1,2}[a-z][A-Za-z]  # 0 for o
      | (?:(?:[A-Z][a-z]{2,}[._-]?)+|[a-z]{6,}) \d{4}$                # Winter2026
      | (?:(?:[A-Z][a-z]+[._-]){2,}|[A-Z]?[a-z]+[A-Z][a-z]+_) \d+$ )  # Red-Fox-52, redFox_52
"""
# Letters with a digit or a sign.
_MIXED = r"(?=.{5})(?=.*[^\W\d_])(?:.*\d|.+[!@#$%^&*+=~].|[^A-Z]*+[A-Z].*!$)"
_IDENTIFIER = r"""(?x)
    [-$@]* [a-z\d]++ (?:[-_./:=@]++[a-z\d]++|[A-Z][a-z\d]++)+ $       # color-gray-500, fontSize2
  | [-$@]* [A-Z\d]+ (?:[-_./:=@#]+[A-Z\d]+)* $ | \w[a-z]*[A-Z]+[\d.]{1,3}$  # NE-2.5, OpenSSL3
"""
# What people say about a password, and the names of what code assigns to one.
_DESCRIPTIONS = frozenset(
    """
    about absent after already also always argument before boolean broken buffer characters chosen
    cleartext common complex config contact correct current custom data default different element
    elsewhere empty enough every everywhere example field forgotten from hashes important incomplete
    incorrect input insecure integer into invalid kept key letters longer minimum must name
    necessary never not number object obsolete only option options output over parameter plaintext
    present private prompt random ref request response result same secrets secure sent shorter
    should simple somewhere still stolen strong temporary text that the token unique unknown unsafe
    username valid value whatever when with written wrong your
    """.split()  # noqa: SIM905
)
_DESCRIPTIVE_FORM = r"pass(w|$)|cred|(pwd?|ed|ing|ly|ble|ive|al|ous|less|ic|ory|ity|(tion|ment)s?)$"
_PLAIN = r"""(?x)
    \d{4,} | [a-z]{6,} | [a-z]{3,}(?:-[a-z]{2,}|\ [a-z]{4,}){2,}      # a PIN, a word, a passphrase
  | admin|root|toor|guest|test|demo|tiger                             # what products ship with
"""


def grade(value: str) -> Grade:
    """The first test that fits decides, so the surer tests come first."""
    value = value[:MAX_GRADED]
    generated = Grade.RANDOM if len(value) >= _MIN_RANDOM_LENGTH else Grade.STRONG
    if re.match(shapes.PLACEHOLDER, value):
        return Grade.PLACEHOLDER
    if is_scrambled(value) or is_grouped_key(value):
        return generated
    if re.match(shapes.REFERENCE, value):
        return Grade.PLACEHOLDER
    if " " in value:
        return _grade_words(value)
    if re.match(shapes.TECHNICAL_TERM, value):
        return Grade.ORDINARY
    if re.match(shapes.HASH_OR_ID, value):
        return Grade.HASH
    if re.fullmatch(r"(?i)(?:[a-z]+[-_]|0x)?[\da-f]{20,}", value):
        return Grade.DIGEST
    # A short secret may end like a file's name. A long random name is an asset's.
    if is_generated(value) or (generated == Grade.STRONG and is_generated(value.split(".")[0])):
        is_short_id = generated == Grade.STRONG and value.islower()
        return Grade.MIXED if is_short_id else generated
    if re.match(shapes.NAME_WITH_NUMBER, value):
        return Grade.IDENTIFIER
    if re.match(_MADE_UP, value):
        return Grade.STRONG
    if re.match(shapes.CODE_OR_ADDRESS, value):
        return Grade.ORDINARY
    if re.match(_MIXED, value):
        return Grade.IDENTIFIER if re.match(_IDENTIFIER, value) else Grade.MIXED
    return _grade_words(value)


def _grade_words(value: str) -> Grade:
    """WORD for a number, and for words that are more likely a password than a remark on one."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", value).lower().split()
    describes = any(word in _DESCRIPTIONS or re.search(_DESCRIPTIVE_FORM, word) for word in words)
    return Grade.WORD if re.fullmatch(_PLAIN, value.lower()) and not describes else Grade.ORDINARY
