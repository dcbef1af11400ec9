"""Finds the words that announce a secret, and says what sort of value each one promises."""

import re
from collections.abc import Iterator
from itertools import groupby
from os.path import commonprefix
from typing import Literal, NamedTuple

# A password may be any word. A secret is any literal that code assigns. A token is as often a
# lexer's or a model's, and a key a dictionary's, so their values have to look the part.
Role = Literal["password", "secret", "token", "key"]


class Label(NamedTuple):
    start: int
    end: int
    role: Role
    before: str  # The characters that lead up to it.
    ambiguous: bool  # Nothing says that this "token" or "secret" is a credential.
    extended: bool  # The name goes on with a word that we do not know, as in PASSWORD_GRAFANA.
    plural: bool  # As in API_KEYS. It announces a list, and nothing else.


_SHORT_FOR_PASSWORD = ("pass", "pw", "pwd")
_WORDS: dict[Role, str] = {
    "password": "password,passwd,passphrase,pass phrase,passcode,psk,passwort,kennwort,wachtwoord,"
    "passord,adgangskode,lösenord,salasana,mot de passe,contraseña,contrasena,senha,"
    "parola,parolă,hasło,heslo,jelszó,şifre,şifresi,пароль,парола,κωδικός,"
    "kata sandi,mật khẩu,รหัสผ่าน,पासवर्ड,סיסמה,كلمة المرور,كلمة السر,رمز عبور,密码,密碼,口令,"
    "パスワード,パスフレーズ,暗証番号,비밀번호,비밀 번호,비번,암호,패스워드",
    "secret": "secret,секрет,密钥,秘钥,密鑰,金鑰,シークレット,시크릿",
    "token": "token,credential,credentials,recovery code,backup code,clave,токен,令牌,"
    "トークン,토큰," + ",".join(_SHORT_FOR_PASSWORD),
    "key": "key,auth,authorization,schlüssel,clé,ключ,キー,키",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split(",")}


def _by_stem() -> dict[str, list[str]]:
    """Words that begin alike, the longest first, under their common beginning."""
    groups = groupby(sorted(_ROLES, reverse=True), lambda word: "pw" if word == "pwd" else word[:4])
    alike = [list(words) for _, words in groups]
    return {commonprefix(words): words for words in alike}  # noqa: RUF071 (these are no paths)


_BY_STEM = _by_stem()
_ASCII_STEMS = [stem for stem in _BY_STEM if stem.isascii()]
_NON_ASCII_LETTER = r"[^\0-\xbf\u2000-\u2bff\ufe0f\U0001f000-\U0001ffff]"  # No dash or emoji.

# The rest of the name: a number, or further words in snake, kebab or camel case.
_SUFFIX = r"""(?x)
    (?: \ \#?\d{1,2}(?=\ ?:) | \d{0,2}+ ((?:[_-][A-Za-z\d]{1,20}+|[A-Z][a-z\d]{1,20}+){1,3}+)? )
    (?![A-Za-z0-9_])
"""
_SUFFIX_OF_VALUE = r"""(?xi)
    (?:[_-]?(?:\d+|value|string|text|data|binary|plain|raw|b(?:ase)?64|base|key|confirm(?:ation)?
              |prod(?:uction)?|stag(?:e|ing)|dev|test|live|old|new))+
"""
_SUFFIX_OF_METADATA = r"""(?xi)
    (?:id|name|file|path|dir|ur[il]|arn|ref|hash|digest|sha\d*|fingerprint|address|type|version
      |prefix|header|field|label|pattern|regex|chars|format|policy|error|message|at)s?$
"""
_PRIVATE_KEY_OWNER = r"""(?x)
    (?: (?i:private|signing|encryption|master|license|account|auth|app|client|admin|service|role
        |subscription|ssh|deploy|unseal|recovery|root|shared|hmac|jwt|webhook|activation|\bmy)[_ -]?
      | (?<!PUBLIC)(?<!CACHE)_(?=KEY$) | (?:개인|서명|암호화|라이선스|마스터)\ ? ) [^\W_]+$
"""
_CREDENTIAL_OWNER = r"""(?xi)
    (?:api|access|auth|bearer|refresh|session|client|admin|root|bot|jwt|비밀|인증|액세스|アクセス)
    [_ -]?$
"""
# Cursors and idempotency marks; names of things; a segment of an ARN, a test's result, an error.
_HARMLESS = r"""(?x)
    (?i:next|page|pagination|continuation|sequence|lock|change|request|starting|idempotency)[_-]?$
  | (?i:existing|design|theme|colou?r|spacing|css)[_ -]?$
  | [\d:]:$ | ---\ $ | \bERR(?:OR)?_\w*$
"""
_PASSWORD_CONTEXT = r"""(?x)
    [;?&]$ | (?i:id|user|name|login)\ ?/\ ?$                   # a DSN, a query, ID/PW
  | (?:^|\s)--?(?:(?:db|admin|user|root|http|proxy|src|dest)-?)?(?:store|key)?$   # a flag
"""


def find_labels(text: str, lowered: str) -> Iterator[Label]:
    for start, word in sorted(_find_words(lowered)):
        end = start + len(word)
        plural = lowered.startswith("s", end) and not lowered[end + 1 : end + 2].isalnum()
        suffix = re.compile(_SUFFIX).match(text, end + plural)
        if not suffix:
            continue
        before = text[max(0, start - 30) : start]
        role = _role(text[start:end], word, before, text[suffix.end() : suffix.end() + 8])
        if not role or (
            re.search(_HARMLESS, before) and not (role == "password" and before[-1:].isalpha())
        ):
            continue
        extended = bool(suffix[1]) and not re.fullmatch(_SUFFIX_OF_VALUE, suffix[1])
        if extended and re.search(_SUFFIX_OF_METADATA, suffix[1]):
            continue
        ambiguous = word in ("token", "secret", "토큰") and not re.search(_CREDENTIAL_OWNER, before)
        yield Label(start, suffix.end(), role, before, ambiguous, extended, plural)


def is_label_word(text: str) -> bool:
    return text.lower() in _ROLES


def names_password(text: str) -> bool:
    words = (word for _, word in _find_words(text.lower()))
    return any(word == "pass" or _ROLES[word] == "password" for word in words)


def _find_words(lowered: str) -> Iterator[tuple[int, str]]:
    foreign = not lowered.isascii() and re.search(_NON_ASCII_LETTER, lowered)
    for stem in [stem for stem in (_BY_STEM if foreign else _ASCII_STEMS) if stem in lowered]:
        start = -1
        while (start := lowered.find(stem, start + 1)) >= 0:
            if word := next((w for w in _BY_STEM[stem] if lowered.startswith(w, start)), None):
                yield start, word


def _role(written: str, word: str, before: str, after: str) -> Role | None:
    """The word's role where it stands, or None where it names no credential."""
    role = _ROLES[word]
    if word in _SHORT_FOR_PASSWORD:
        return _role_of_short_word(written, before, after)
    if written == "TOKEN" and before.endswith("_"):
        return "secret"
    if written == "AUTH" and before.endswith("_"):
        return "token"
    if role != "key" or word.startswith("auth"):
        return role
    if re.search(r"(?i)(?:api|secret(?:[_ -]?access)?|시크릿)[_ -]?$", before):
        return "secret" if word == "key" else "token"
    if (
        re.search(r"(?i)(?:access|wi-?fi|비밀|인증|액세스|アクセス)[_ -]?$", before)
        or "API" in after
    ):
        return "token"
    return role if re.search(_PRIVATE_KEY_OWNER, before + written) else None


def _role_of_short_word(written: str, before: str, after: str) -> Role | None:
    if re.search(r"(?i)(?:by|com|sur|old|ask|get|ests |ecks )$", before) or after[:4] == " to ":
        return None
    in_variable = written.isupper() and (
        re.search(r"[A-Z_]$", before) or (after[:1] == "=" and written != "PWD")
    )
    if in_variable or re.search(_PASSWORD_CONTEXT, before):
        return "password"
    if before[-1:].isalpha() and before[-1].isascii() and written.islower():
        return None  # The end of another word.
    return "password" if written == "pw" and re.match(r" \w", after) else "token"
