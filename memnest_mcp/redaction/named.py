"""Secrets that only their name gives away: `DB_PASSWORD=…`, "the token is …", "비밀번호는 …"."""

import re
from collections.abc import Iterator

from .shapes import Span
from .values import is_code, is_generated, is_literal, is_mixed, is_odd_word, is_path

_HINTS = (
    *("pass", "pw", "secret", "token", "key", "credential", "auth"),
    *("비밀", "비번", "암호", "패스워드", "토큰", "키", "시크릿"),
)

# A password may be any word. A secret is any literal that code assigns. A token is as often a
# lexer's or a model's, and a key a dictionary's, so their values have to look the part.
_NAME = r"""(?x)
    (?=[PpSsTtKkCcAa비암패토키시인액])
    (?: (?P<password> (?i:pass(?:word|wd|phrase|code)) | (?<=_)(?:PASS|PWD?) | \bpw\b(?=\ \w)
                    | 비밀\ ?번호 | 비번 | 암호 | 패스워드 )
      | (?P<secret> (?i:secret(?:[_ -]?(?:access[_ -]?)?key(?:_base)?)?|api[_ -]?key)
                  | (?<=_)TOKEN | 시크릿(?:\ ?키)? )
      | (?P<token> (?i:token|credentials?|access[_ -]?key)
                 | (?<![A-Za-z])(?<!ests\ |ecks\ )(?i:pass|pwd?)(?!\ to\ )  # not "tests pass"
                 | 토큰 | (?:(?i:api)|비밀|인증|액세스)\ ?키 )
      | (?P<key> (?i:key|auth(?:orization)?) | 키 )
    )
    (?i: _?\d{1,2} | _(?:prod(?:uction)?|stag(?:e|ing)|dev|test|live|old|new|value) | -data )?
    (?![A-Za-z0-9_])
"""
_KEY_OWNER = r"""(?x)
    (?: (?i:private|signing|encryption|master|license|account|auth|app|client|admin|service|role
        |subscription|ssh|deploy|\bmy)[_ -]?(?i:key) | (?<!PUBLIC)(?<!CACHE)_KEY
      | (?i:auth(?:orization)?) | (?:개인|서명|암호화|라이선스|마스터)\ ?키 )$
"""
# Cursors and idempotency marks, a segment of an ARN, a test's result, the name of an error.
_HARMLESS = r"""(?x)
    (?i:next|page|pagination|continuation|sequence|lock|change|request|starting|idempotency)[_-]?$
  | [\d:]:$ | ---\ $ | \bERR(?:OR)?_\w*$
"""
_LINK = r"""(?x)
    (?P<below>                                                 # alone on a later line
        [은는]? (?:\*\*)? [:：] (?:\*\*)? [ \t\r]{0,20}\n \s{0,20} (?:```\w{0,10}\s{1,20})?
        (?=[^\s:=]{4,200}+={0,2}[ \t\r]{0,20}(?:\n|$))
    )
  | (?P<assigned>
        (?:\\?["'`]\]?|\*\*|\ ?\([가-힣 ]{1,10}\))? (?::\ ?(?i:&?str(?:ing)?)(?=\ =\ ))? [ \t]{0,40}
        (?::=|=>|=(?![=~])|:(?!:)|：|->|→) (?:\*\*(?=\ ))? [ \t]{0,40}
      | \ {1,20}\|\ {1,20}(?=[^\s|]{0,40}\d)                    # a table's row
      | >(?=[^<\n]{1,200}</)                                   # <password>…</password>
      | ["']?,?\s{1,40}(?:"value"|value)[:=]\ ?                # a name and value pair
    )
  | (?P<said>
        (?:`|\*\*)? (?:\ (?:for|of|on|to|in|at)(?:\ [^\s,;:=]{1,40}){1,4}?)?
        (?: \ (?i: (?:(?:is|was|has\ been)\ )?(?:re)?(?:set|changed|updated|rotated)\ to
                 | is | was | will\ be )
            (?:\ (?:now|still|currently|just))? :?\s{1,12} (?:```\w{0,10}\s)? | :\  )
      | \ to\ (?=\S*[\d"'`])
      | `?(?:\ ?값)?\ ?(?:은|는|이|가|을|를|도):?\ ?(?:(?:이제|현재|그냥|지금)\ )?
    )
  | (?P<beside>
        (?:'s|\ [-–—])? \ {1,4} | \((?=["'])
      | ["'],\ ?(?=["'](?=[^"'\n]{0,60}\d)[^"'\n]{1,200}+["']\))   # getenv("PASSWORD", "…")
    )
"""
_QUOTED = r"""(?x)
    [bru]?(?: \\"([^"\n]+?)\\" | "((?:[^"\\\n]|\\.)++)" | '([^'\n]++)' | `([^`\n]++)` )
  | [“‘]([^”’\n]{1,200}+)[”’] | \*\*([^*\s]{1,200}+)\*\*
"""
# A bare value ends at a space, a quote, a Korean particle, or the next field of a URL or DSN.
_CHARACTER = (
    r"""(?:[^\s"'`\\&;,<*가-힣\u3000-\u303f]"""
    r"""|[&;,](?![\w .-]{1,30}[=:]|\s)|<(?!/)|\*(?!\*(?:[\s:]|$))|\\(?![nrt"]))"""
)
_BARE = rf"(?:[가-힣]{{1,12}}(?=[\d!@#]{{3}}))?{_CHARACTER}{{1,100}}+"

_ENDS_STATEMENT = r"""(?mx)
    [.!;"'`]?[ \t\r]*$ | \.\s | [;&]\w | \ +(?:[#-]|and\ ) | </ | \\n
  | \ ?(?:입니다|이다|이야|야|이?에요|예요|임|이고|으?로\ ?(?:바[꾸꿔꿨뀌]|변경))
"""
_UNIT_OR_PLACE = r"""(?x)
    \ ?(?:자|글자|비트|바이트|초|분|시간|일|개|회|년|에(?!요)
    |(?i:char|bit|byte|sec|time|iter|round))
"""


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    if not any(hint in lowered for hint in _HINTS):
        return
    masked_to = 0
    for name in re.finditer(_NAME, text):
        if name.start() >= masked_to and (span := _value_of(name, text)):
            masked_to = span[1]
            yield span


def _value_of(name: re.Match[str], text: str) -> Span | None:
    link = re.compile(_LINK).match(text, name.end())
    if not link:
        return None
    before = text[max(0, name.start() - 30) : name.start()]
    role = next(role for role, found in name.groupdict().items() if found)
    if role == "key" and not re.search(_KEY_OWNER, before + name[role]):
        return None
    if re.search(_HARMLESS, before) and not (role == "password" and before[-1:].isalpha()):
        return None
    manner = "beside" if link["below"] else link.lastgroup
    if manner == "beside" and re.search(r"(?:(?:^|\s)--[a-z-]*|\bENV \w*)$", before):
        manner = "flag"

    if quoted := re.compile(_QUOTED).match(text, link.end()):
        group = quoted.lastindex or 0
        return quoted.span(group) if _is_quoted_secret(quoted[group], role, manner) else None
    bare = re.compile(_BARE).match(text, link.end())
    if not bare:
        return None
    value = bare[0].rstrip(".,;:)]}?")
    after = text[bare.start() + len(value) : bare.end() + 20]
    shouted = name[0].isupper() and role in ("password", "secret")
    if shouted and link[0] == "=" and not after.startswith((",", ")")):
        manner = "env"
    if not _is_bare_secret(value, role, manner, link[0], after):
        return None
    # Only the start of a value is judged, so that a rejected one costs little.
    rest = re.compile(f"{_CHARACTER}*+").match(text, bare.end())
    whole = text[bare.start() : (rest or bare).end()]
    return bare.start(), bare.start() + len(whole.rstrip(".,;:)]}?"))


def _is_quoted_secret(value: str, role: str, manner: str | None) -> bool:
    if value != value.strip() or not is_literal(value[:100]):
        return False
    if " " in value:  # A passphrase, unless it is a label or a message about one.
        about = re.search(r"(?i)pass|비밀|암호|[{}]|%s|^[,.;:)]|[.:(=,]$", value)
        return role == "password" and manner != "beside" and len(value) <= 64 and not about
    if role == "password" and manner != "beside":
        return len(value) >= 3 and not re.fullmatch(
            r"(?i)[a-z_.-]+[_.-]password|비밀번호|암호", value
        )
    if role == "password":
        return is_mixed(value) or is_odd_word(value)
    if role == "secret" and manner in ("assigned", "flag"):
        return len(value) >= 8 or is_mixed(value)
    return _looks_the_part(value, role, manner)


def _is_bare_secret(value: str, role: str, manner: str | None, link: str, after: str) -> bool:
    if not is_literal(value) or re.match(_UNIT_OR_PLACE, after):
        return False
    last = bool(re.match(_ENDS_STATEMENT, after))
    if manner == "env":  # No code stands there, unless it fetches the value.
        fetches = re.match(r"(?i).*(?:env(?:iron)?|config|settings|self|args|get\w*)[.(\[]", value)
        enough = len(value) >= 4 if role == "password" else len(value) >= 8 and not value.isdigit()
        return enough and not fetches
    if is_code(value):
        # In YAML, with no comma after it, a name in snake case is no variable.
        in_yaml = manner == "assigned" and link.strip() == ":" and last
        snake_case = re.fullmatch(r"[a-z\d_]+(?<!password)", value)
        return role == "password" and in_yaml and bool(snake_case)
    if role == "password":
        if value.isdigit():
            return len(value) >= 4 and (manner != "beside" or last)
        # `f(password=other)` is code, and "the password is hashed with…" goes on.
        alone = manner == "flag" or (link == "=" and after[:1] not in (",", ")"))
        alone = alone or (last and manner != "beside")
        return is_mixed(value) or is_generated(value) or (alone and is_odd_word(value))
    if role == "secret" and manner in ("assigned", "flag") and is_mixed(value):
        return not is_path(value)
    return _looks_the_part(value, role, manner)


def _looks_the_part(value: str, role: str, manner: str | None) -> bool:
    if role == "key" or manner == "beside":
        return len(value) >= 16 and is_generated(value)
    made_up = len(value) >= 6 and is_mixed(value) and any(map(str.isdigit, value))
    run_together = manner != "said" and re.fullmatch("[a-z]{16,}", value)
    return is_generated(value) or bool(run_together) or (made_up and not is_path(value))
