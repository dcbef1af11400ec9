"""Tells a secret from the other things that stand where one could: code, placeholders, words."""

import re

_JUDGED = 100  # Characters of a value that the patterns below read, so that their time is bounded.
_REFERENCE = r"""(?x)
    \$[{(] | \$(?:[A-Z_][A-Z0-9_]*|[A-Za-z_:]+|\d)(?:$|[/.\[]|->)  # ${X}, $(cmd), $X
  | [{\[(] | <(?:[A-Za-z_ -]+$|.*>|[^ -~]|$)                        # <your key>, and our mask
  | %[(sdrv{] | %\w+%$ | [#]\{ | << | \\\w$ | --?[a-z-]+$      # templates
  | (?:~|\.{1,2})?/[a-z_.][\w.-]*(?:/[\w.-]*)+$ | [A-Z]:\\ | [a-z]+:// | (?:arn:|id=) # where it is
  | (?:[a-z\d]+-)+(?:tls|cert|creds|credentials)(?:-?v?\d{1,4})?$   # a cluster's name for it
  | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$                                  # the variable that holds it
"""
_PLACEHOLDER = r"""(?xi)
    [\W_x]*$ | .*(?:\.\.\.|…|\*\*\*|xxxx|\[redacted\])
  | your[ _-][a-z _-]*$            # Words that say what to put there, or that it is a sample.
  | (?=.*(?<![a-z\d])(?:pass(?:word|phrase)?|pwd|(?:api)?key|token|secret|value|me|this)(?![a-z\d]))
    (?: (?:your|insert|enter|replace|paste)[ _-] | .*[_-]here$ )
  | (?:[a-z]+[_-])*(?:test|dummy|fake|example|sample|mock)[_-](?:api[_-]?)?key$
  | (?:my|the|your|new|old|db|user)?[ _-]?(?:pass(?:word|wd|phrase)?|pwd?|token|(?:api[ _-]?)?key)$
  | (?-i:password[12]$)  # The two fields of a sign-up form.
  | [#][0-9a-f]{6}$ | [a-z]+(?:[_-][a-z]+)*[_-]token$
  | (?:none|null|nil|true|false|undefined|redacted|hidden|masked|str|string|required|optional)$
"""
_CODE = r"""(?x)
    [*&@:!]{0,2}[A-Za-z_][\w]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*!?[(\[<]   # a call, index or generic
  | [*&@:]{0,2}[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*[A-Za-z_]\d{0,2})+!?$  # an attribute
  | [A-Z]\w*(?:Str|String|Bytes|Token|Key|Credentials?|Type|Field|Array|Buffer|Input|Hash)!?$
  | (?:String|Int|Float|Boolean|ID|Secret|Password)!$ | (?:bytes|varchar)\d{1,2}$    # types
  | [*&@:]{0,2}_*[A-Za-z]+\d{0,2}(?:_+[A-Za-z]+\d{0,2})+$ | [*&@:_]+[a-z_]+$  # a variable
"""
_ADDRESS = r"""(?x)
    [a-z][a-z\d_.-]*(?:/[a-z\d_.-]+)+ (?:[:\#][\w:-]+)?
  | (?:[\w.-]+/[\w./-]*|[a-z][a-z\d_-]*)\.[a-z]{2,4} (?:[:\#][\w:-]+)?
  | [a-z][a-z\d._+-]+@[a-z\d-]+(?:\.[a-z]+)+
"""
_TECHNOLOGY = r"""(?xi)
    (?:argon2(?:id|i|d)?|[bs]crypt|pbkdf2|sha-?\d|md5|aes-?\d|rsa-?\d|[ehr]s\d{3}|ed25519|base\d\d
    |utf-?\d|oauth|erc\d|scram|tls|x\.?509|pkcs|u?int\d|1password|bitwarden|keychain|vault)[\w-]{0,12}$
  | \d{1,5}\+?-?(?:m?s|(?:bit|byte|char|character|digit|day|hour|min|minute|second)s?)$
  | (?-i:[a-z\d]+|[A-Z\d]+)-(?:[a-z]{3,}(?:ed|al)|only|ready)$   # e2e-tested, 512-dimensional
  | \d{4}-\d\d-\d\d | v?\d+(?:\.\d+)+$ | \d{1,3}[-~]\d{1,3}$
"""
_HASH_OR_ID = r"""(?x)
    [\da-f]{7,12} | [\da-f]{40} | [\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12} | 0x[\da-fA-F]+
  | sha\d+[:-].* | Test\w+ | \w+(?:Error|Exception)
"""
# What people say about a password, and the names of what code assigns to one.
_DESCRIPTIONS = frozenset(
    """
    above absent again already always anything argument array auto before below blank bool boolean
    broken buffer bytes callable char chosen common complex config correct current custom data
    default different element elsewhere empty enough everywhere example false field file forgotten
    given hash hashes here important incomplete incorrect input insecure integer invalid known limit
    login longer mandatory match necessary never nothing number object obsolete option options other
    output parameter plain plaintext present private prompt public random ready request reset
    response result right rotation safe same secret secrets secure short shorter shown simple
    something somewhere stale still stolen strong text there these today token unique unknown unsafe
    unset user username valid value variable weak where which written wrong
    """.split()  # noqa: SIM905
)
_DESCRIPTIVE_ENDINGS = ("ed", "ing", "ly", "ble", "ive", "al", "ous", "less", "tion", "ic", "ory")


def is_literal(value: str) -> bool:
    """Neither a placeholder nor a pointer to where the secret is kept."""
    value = value[:_JUDGED]
    return not (re.match(_REFERENCE, value) or re.match(_PLACEHOLDER, value))


def is_code(value: str) -> bool:
    # A generated key can look like a name by chance, but it seldom holds a whole word.
    name = re.split(r"[(\[<]", value)[0]
    wordy = len(name) < 50 and re.search(r"[A-Z][a-z]{4}|[a-z]{7}", name)
    return bool(re.match(_CODE, value[:_JUDGED]) and (wordy or not is_generated(name)))


def is_address(value: str) -> bool:
    """A path, a file's name or an e-mail address."""
    return bool(re.fullmatch(_ADDRESS, value))


def is_identifier(value: str) -> bool:
    """Words and numbers joined into a name: `color-primary-500`, `cl100k_base`, `fontSize2`."""
    parts = re.split(r"[-_./:]+|(?<=[a-z]{3})(?=[A-Z][a-z])", value.lstrip("-$@"))
    words = all(re.fullmatch(r"(?:[A-Z]?[a-z]*|[A-Z]+)(?:\d{1,4}[a-z]{0,2})?", p) for p in parts)
    # People capitalise a password, as in "Postbox-61", where a name has one case or a namespace.
    capitalised = re.fullmatch(r"[A-Z][a-z][\w-]*", value)
    return len(parts) > 1 and words and not capitalised


def is_mixed(value: str) -> bool:
    """Letters with digits or signs, as in a password that a person made up."""
    return (
        len(value) >= 5
        and bool(re.search(r"\d|[!@#$%^&*+=~].|^[^A-Z]*+[A-Z].*!$", value))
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


def is_made_up(value: str) -> bool:
    """Letters with a digit or a sign, and not the name of a file, a host or a region."""
    password_like = value.isalnum() or re.search(r"[!#$%^&*]|@[^.]*$", value)
    return bool(password_like) and is_literal(value) and is_mixed(value) and not is_code(value)


def is_strong(value: str) -> bool:
    """Looks like a secret with little help from its context: no name, hash or id looks like it."""
    if len(value) < 8 or not is_literal(value) or re.fullmatch(_HASH_OR_ID, value):
        return False
    if is_code(value) or is_address(value) or is_identifier(value) or not is_mixed(value):
        return False
    both_cases = value not in (value.lower(), value.upper())
    varied = re.search(r"\d", value) and (both_cases or re.search(r"[!$%^&*@]", value))
    return bool(varied) or is_generated(value)


def is_scrambled(value: str) -> bool:
    """Both cases, digits and signs in no order, as from a password generator."""
    return (
        8 <= len(value) <= 64
        and all(re.search(sort, value) for sort in ("[A-Z]", "[a-z]", r"\d", r"[^\w./-]"))
        and not re.search(
            r"[A-Za-z][a-z]{3}|[A-Z]{5}|\s|\$[{(]|\{\{|\w-\w\w-|[(\[]\w*[)\]]+$", value
        )
        and not re.match(_PLACEHOLDER, value)
    )


def is_odd_word(value: str, shortest: int = 6) -> bool:
    """A plain word that is more likely to be a password than to describe one."""
    word = value.lower()
    return (
        len(word) >= shortest
        and word.isascii()
        and (word.isalpha() or (word.count("-") >= 2 and word.replace("-", "").isalpha()))
        and word not in _DESCRIPTIONS
        and not re.search("pass(?:w|$)|pwd?$|cred", word)
        and not word.endswith(_DESCRIPTIVE_ENDINGS)
        and not re.match(_TECHNOLOGY, word)
    )
