"""Tells a secret from the other things that stand where one could: code, placeholders, words."""

import re

_REFERENCE = r"""(?x)
    \$[{(] | \$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+|\d)(?:$|[/.\[]|->)  # ${X}, $(cmd), $X
  | [{\[(] | <(?:[A-Za-z_ -]+$|.*>|[^ -~]|$)                        # <your key>, and our mask
  | %[(sdrv{] | %\w+%$ | [#]\{ | \\\w$ | --?[a-z-]+$      # templates
  | (?:~|\.{1,2})?/[a-z_.][\w.-]*(?:/[\w.-]*)+$ | [A-Z]:\\ | [a-z]+:// | arn: # where it is kept
  | (?:[a-z\d]+-)+(?:tls|cert|creds|credentials)(?:-?v?\d{1,4})?$   # a cluster's name for it
  | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$                                  # the variable that holds it
"""
_PLACEHOLDER = r"""(?xi)
    [\W_x]*$ | .*(?:\.\.\.|…|\*\*\*|xxxx|\[redacted\])
  | (?:your|insert|enter|replace)[ _-] | .*[_-]here$
  | (?:my|the|your|new|old|db|user)?[ _-]?(?:pass(?:word|wd|phrase)?|pwd?|token|(?:api[ _-]?)?key)$
  | (?-i:password[12]$)  # The two fields of a sign-up form.
  | [#][0-9a-f]{6}$ | [a-z]+(?:[_-][a-z]+)*[_-]token$
  | (?:none|null|nil|true|false|undefined|redacted|hidden|masked|str|string|required|optional)$
"""
_CODE = r"""(?x)
    [*&@:!]{0,2}[A-Za-z_][\w]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*!?[(\[<]   # a call, index or generic
  | [*&@:]{0,2}[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*[A-Za-z_]\d{0,2})+!?$  # an attribute
  | [A-Z]\w*(?:Str|String|Bytes|Token|Key|Credentials?|Type|Field)$       # a type
  | [*&@:]{0,2}_*[A-Za-z]+\d{0,2}(?:_+[A-Za-z]+\d{0,2})+$ | [*&@:_]+[a-z_]+$  # a variable
"""
_TECHNOLOGY = r"""(?xi)
    (?:argon2(?:id|i|d)?|[bs]crypt|pbkdf2|sha-?\d|md5|aes-?\d|rsa-?\d|[ehr]s\d{3}|ed25519|base\d\d
    |utf-?\d|oauth|scram|tls|x\.?509|pkcs|u?int\d|1password|bitwarden|keychain|vault)[\w-]{0,12}$
  | \d{1,5}\+?-?(?:m?s|(?:bit|byte|char|character|digit|day|hour|min|minute|second)s?)$
  | \w+-(?:[a-z]{3,}(?:ed|al)|only|ready)$                 # e2e-tested, 512-dimensional
  | \d{4}-\d\d-\d\d | v?\d+(?:\.\d+)+$ | \d{1,3}[-~]\d{1,3}$
"""
# What people say about a password, and the names of what code assigns to one.
_DESCRIPTIONS = frozenset(
    """
    absent admin again already always anything argument array before below above blank boolean
    broken buffer bytes callable chosen common complex config correct current custom default
    different element elsewhere empty enough everywhere example false field forgotten given hashes
    important incomplete incorrect input insecure integer invalid known limit login longer
    mandatory match necessary never nothing number object obsolete option options other
    output parameter plain plaintext present private prompt public random ready request reset
    response result right rotation safe secret secrets secure shorter short shown simple something
    somewhere stale still stolen strong there these today token unique unknown unsafe unset
    username valid value variable weak where which written wrong
    """.split()  # noqa: SIM905
)
_DESCRIPTIVE_ENDINGS = ("ed", "ing", "ly", "ble", "ive", "al", "ous", "less", "tion", "ic", "ory")


def is_literal(value: str) -> bool:
    """Neither a placeholder nor a pointer to where the secret is kept."""
    return not (re.match(_REFERENCE, value) or re.match(_PLACEHOLDER, value))


def is_code(value: str) -> bool:
    # A generated key can look like a name by chance, but it seldom holds a whole word.
    name = re.split(r"[(\[<]", value)[0]
    wordy = len(name) < 50 and re.search(r"[A-Z][a-z]{4}|[a-z]{7}", name)
    return bool(re.match(_CODE, value) and (wordy or not is_generated(name)))


def is_path(value: str) -> bool:
    return bool(re.fullmatch(r"[a-z][a-z\d_.-]*(?:/[a-z\d_.-]+)+", value))


def is_mixed(value: str) -> bool:
    """Letters with digits or signs, as in a password that a person made up."""
    return (
        len(value) >= 5
        and bool(re.search(r"\d|[!@#$%^&*+=~].|[A-Z].*!$", value))
        and any(map(str.isalpha, value))
        and not re.match(_TECHNOLOGY, value)
    )


def is_generated(value: str) -> bool:
    """Has a stretch that no person would type as a name, as keys from a machine do."""
    for run in re.findall(r"[A-Za-z0-9]{8,}", value):
        pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", run)
        if len(pieces) >= 4 and len(run) < 3 * len(pieces):
            return True
        if len(run) >= 16 and not run.isalpha() and (len(pieces) <= 4 or len(run) >= 32):
            return sum(map(str.isdigit, run)) >= 4
    return False


def is_odd_word(value: str) -> bool:
    """A plain word that is more likely to be a password than to describe one."""
    word = value.lower()
    return (
        len(word) >= 6
        and word.isascii()
        and (word.isalpha() or (word.count("-") >= 2 and word.replace("-", "").isalpha()))
        and word not in _DESCRIPTIONS
        and not re.search("pass(?:w|$)|pwd?$|cred", word)
        and not word.endswith(_DESCRIPTIVE_ENDINGS)
        and not re.match(_TECHNOLOGY, word)
    )
