"""Secrets that only their label gives away: `DB_PASSWORD=…`, "the token is …", "비밀번호는 …"."""

import re
from collections.abc import Iterator

from . import values
from .labels import Label, find_labels, is_label_word, names_password
from .shapes import Span

_OF_WHAT = r"""
    \ (?:for|of|on|to|in|at|für|voor|d[eaou]|del|di|para|pour|per|от|для|к)
    (?:\ [^\s,;:=]{1,40}){1,4}?
"""
# What joins a label to its value. The group's name is the manner of the link, and the weaker the
# link, the more the value has to look like a secret. From strong to weak:
#   environment  PASSWORD=x                 only a value stands there
#   setting      password=x, --password x   hardly anything else does
#   assigned     password: x                code may
#   said         the password is x          prose may
#   beside       password x                 anything may
#   distant      password for the db, rotated today: x
_LINK = r"""(?x)
    (?P<assigned>
        (?:\\?["'`]\]?|\*\*|(?:\ \(|\((?![ -~])|（)[^()（）\n]{1,60}[)）](?:\*\*)?)?
        (?::\ ?(?i:&?str(?:ing)?)(?=\ =\ ))? [^\S\r\n]{0,40}
        (?::=|=>|=(?![=~])|:(?!:)|[：＝→]|->) (?:\*\*(?=\ ))? [^\S\r\n]{0,40}
      | \ {1,20}\|\ {1,20}(?=[^\s|]{0,40}\d)                    # a table's row
      | >(?=[^<\n]{1,200}</)                                   # <password>…</password>
      | ["']?,? (?:\s{0,40}"Type":\ ?"\w{1,20}",)?              # a name and value pair
        (?:\s{0,40}"[Vv]alue"|\s{1,40}value)[:=]\ ? | ["']?\ --value[\ =]
    )
  | (?P<said>
        (?:`|\*\*)? (?:OF_WHAT)?
        (?: \ (?i: (?:(?:is|was|has\ been)\ )?(?:re)?(?:set|changed|updated|rotated)\ to
                 | is | was | (?:will|should)\ be | are(?=:?\ \S{1,60}\ ?/) )
            (?:\ (?:now|still|currently|just))? :?\s{1,12} (?:```\w{0,10}\s)? | \ ?:\  )
      | \ to\ (?=\S{0,100}[\d"'`])
      | `?(?:\ ?값)?\ ?(?:은|는|이|가|을|를|도):?\ ?(?:(?:이제|현재|그냥|지금)\ )?
      | \ ?(?:[已就]?(?:修?改|设置?|設定|重置)?[是为為成]|[はがを]、?)[:：]?\ ?
    )
  | (?P<beside>
        # "Is" in other languages. We cannot tell their adjectives from passwords that are words.
        (?:OF_WHAT)? \ (?:ist|lautet|est?|[éè]|är|er|jest|это|adalah|là) :?\ (?=\S)
      | (?:'s|\ [-–—])? \ {1,20} | \t{1,4} | \((?=["'])
      | ["'],\ ?(?=["'](?=[^"'\n]{0,60}\d)[^"'\n]{1,200}+["']\))   # getenv("PASSWORD", "…")
    )
""".replace("OF_WHAT", _OF_WHAT)
_MORE_WORDS = r"(?P<words>(?:\ |(?![ -~]))[^\s:：=](?:[^\n:：=.]|\.(?=\S)){0,100}?)"
# A value alone on a later line, after a colon or under a heading.
_BELOW = rf"""(?x)
    (?:[은는]|\ \([^()\n]{{1,60}}\)|{_OF_WHAT}|{_MORE_WORDS})??
    (?:\*\*)? (?P<colon>\ ?[:：])? (?:\*\*)? [ \t\r]{{0,20}}+\n
    (?:[=-]{{3,80}}+\r?\n)? \s{{0,20}}+ (?:```\w{{0,10}}\s{{1,20}}+|(?P<item>[-*>]\ ))?
    (?=[^\s:=]{{4,200}}+={{0,2}}[ \t\r]{{0,20}}(?:\n|$))
"""
_HEADING = r"(?m)(?:^\#{1,6} |^\*\*)[^\n]*\Z"
_DISTANT = rf"{_MORE_WORDS}(?:[:：] {{0,20}}|(?:\b(?:is|was|to)| =) )"
_OWNER_AFTER = r" [^\W\d]{1,30}+ ?: (?=\S{8})"  # "Mot de passe admin : …"
# "ID/PW: tester / …": the label names two things, and the user comes first.
_PAIR_LABEL = r"\w(?: ?[/&／] ?| and )$"
_PAIR_USER = r"""[`"']?[\w.@+-]{1,60}+[`"']? ?[/／] ?"""
_FLAG = r"(?:(?:^|\s)--[a-z-]*|\s-[A-Za-z]*|\b(?:ENV|setx|setenv) \w*)$"

_QUOTED = r"""(?x)
    [bruN$]?(?: \\"([^"\n]+?)\\" | "((?:[^"\\\n]|\\.)++)" | '([^'\n]++)' | `([^`\n]++)` )
  | [“‘„«「『]([^”’“»」』\n]{1,200}+)[”’“»」』] | \*\*([^*\s]{1,200}+)\*\*
  | (?<==)\{(?=\w{0,60}[^\w{}.\[(:])([^{}\s]{1,200}+)\};       # ODBC's quotes, around no variable
"""
# A bare value ends at a space, a quote, Korean, Chinese or Japanese text, the end of a Markdown
# link's text, or the next field of a URL or DSN.
_CHARACTER = (
    r"""(?:[^\s"'`\\&;,<*\]가-힣\u3000-\u9fff\uff00-\uffef]|\](?![(\[])"""
    r"""|[&;,](?![\w .-]{1,30}[=:]|\s)|<(?!/)|\*(?!\*(?:[\s:]|$))|\\(?![nrt"]))"""
)
_BARE = rf"(?:[가-힣]{{1,12}}(?=[\d!@#]{{3}}))?{_CHARACTER}{{1,100}}+"
_PUNCTUATION = ".,;:)]}?"
_LAST_WORD = r"(?m)[!#-&(-_a-~]{8,64}+(?=[ \t\r]*$)"

_ENDS_STATEMENT = r"""(?mx)
    [.!;"'`]?[ \t\r]*$ | \.\s | [;&]\w | \ \ | \t | \ +(?:[#|-]|and\ ) | </ | \\n
  | [。，] | \ ?です
  | \ ?(?:입니다|이다|이야|야|이?에요|예요|임|이고|으?로\ ?(?:바[꾸꿔꿨뀌]|변경))
"""
_UNIT_OR_PLACE = r"""(?x)
    \ ?(?:자|글자|비트|바이트|초|분|시간|일|개|회|년|에(?!요)|[位个個秒]|文字
    |(?i:char|bit|byte|sec|time|iter|round)[a-z]*\b(?![=:]))
"""
# Passwords that products ship with, and that are too short or common to stand out as words.
_DEFAULTS = ("admin", "Admin", "root", "toor", "guest", "test", "demo", "tiger", "secret")
_TABLE_BODY = r"[^\n]{0,300}+\n\|[ :|-]{3,300}+\r?\n((?:\|(?![ :]?--)[^\n]*+\n?)++)"
_CSV_HEADING = r"""(?:"?\w[\w -]*+"?,)++"?\w[\w -]*+"?\r?"""
_CELL = r'(?>"[^"\n]*+"|[^",\r\n]*+)'
# YAML's `|` or `>`, and the indentation of the line below it.
_BLOCK = r"""["']?: {1,20}[|>][\d+-]{0,2} *+\r?\n( {1,40}+)(?=\S)"""
# A list in brackets, or in YAML's lines that begin with a dash.
_LIST = r"""(?x)
    \\?["']? \ ?[:=] (?: \ ?["']?\[ ([^\[\]{}]++) \] | ((?:\r?\n\ *+-\ [^\s:]++(?!\ *+\w|:))++) )
"""
_ITEM = r"""\\?["']([^"'\n]+?)\\?["']|([^\s,"']++)"""


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    masked_to = 0
    csv_rows = range(0)  # A label within a table's rows begins no new table.
    for label in find_labels(text, lowered):
        if label.start < masked_to:
            continue
        if label.plural:
            yield from _list_after(label, text)
            continue
        if block := _block_under(label, text):
            masked_to = block[1]
            yield block
            continue
        yield from _column_under(label, text)
        if label.start not in csv_rows and (cells := _csv_cells_under(label, text)):
            csv_rows = range(text.index("\n", label.end), cells[-1][1])
            yield from (cell for cell in cells if _is_secret_item(text[slice(*cell)], label))
        for manner, link, start in _links(label, text):
            if span := _secret_at(start, text, label, manner, link):
                masked_to = span[1]
                yield span
                break


def _links(label: Label, text: str) -> Iterator[tuple[str, str, int]]:
    """Each way in which a value may follow the label: the manner, the link, and where it ends."""
    link = re.compile(_LINK).match(text, label.end)
    if link and (link.lastgroup == "assigned" or not label.extended):
        user = re.compile(_PAIR_USER).match(text, link.end())
        if user and re.search(_PAIR_LABEL, label.before) and link.lastgroup != "beside":
            yield "assigned", "/", user.end()
        yield _manner(label, link), link[0], link.end()
    if label.extended:
        return
    below = re.compile(_BELOW).match(text, label.end)
    if below and re.search(_HEADING, _line_before(label, text)):
        yield "distant" if below["words"] else "said", "\n", below.end()
    elif below and below["colon"]:
        yield "distant" if below["words"] or below["item"] else "beside", "\n", below.end()
    if label.role == "password" and (owner := re.compile(_OWNER_AFTER).match(text, label.end)):
        yield "beside", owner[0], owner.end()
    if distant := re.compile(_DISTANT).match(text, label.end):
        yield "distant", distant[0], distant.end()


def _line_before(label: Label, text: str) -> str:
    return text[max(0, label.start - 300) : label.start].rpartition("\n")[2]


def _manner(label: Label, link: re.Match[str]) -> str:
    if label.extended:
        return "distant"
    in_sql = link.string[label.start : link.end() + 1] == "PASSWORD '"
    if link.lastgroup == "beside" and (in_sql or re.search(_FLAG, label.before)):
        return "setting"
    return link.lastgroup or "beside"


def _column_under(label: Label, text: str) -> Iterator[Span]:
    """The secrets in a Markdown table's column, if the label ends that column's heading."""
    if not text.startswith((" |", "|"), label.end) or label.extended:
        return
    if not (table := re.compile(_TABLE_BODY).match(text, label.end)):
        return
    column = _line_before(label, text).count("|")
    for row in re.compile(r"[^\n]++").finditer(text, *table.span(1)):
        cells = row[0].split("|", column)
        start = row.end() - len(cells[-1].lstrip())
        if len(cells) > column > 0 and (span := _secret_at(start, text, label, "beside", "|")):
            yield span


def _csv_cells_under(label: Label, text: str) -> list[Span]:
    """A column of comma-separated values, down to the first line with another number of cells."""
    if label.extended or not text.startswith((",", '"', "\r", "\n"), label.end):
        return []
    before = _line_before(label, text)
    rest = text[label.start : label.end + 300].partition("\n")[0]
    if not re.fullmatch(_CSV_HEADING, before + rest):
        return []
    left, right = before.count(","), rest.count(",")
    rows = re.compile(rf"\r?\n(?:{_CELL},){{{left}}}({_CELL})(?:,{_CELL}){{{right}}}(?!,)")
    cells, position = [], label.start + len(rest)
    while row := rows.match(text, position):
        position, quote = row.end(), row[1].startswith('"')
        cells.append((row.start(1) + quote, row.end(1) - quote))
    return cells


def _block_under(label: Label, text: str) -> Span | None:
    """A YAML block scalar. Like text in quotes, it is never code."""
    opening = re.compile(_BLOCK).match(text, label.end)
    if not opening or label.extended or _line_before(label, text).startswith(opening[1]):
        return None
    start = opening.end()
    lines = re.compile(rf"[^\r\n]++(?:\r?\n{opening[1]}[^\r\n]++)*+")
    # Only the start is judged, so that a rejected block costs little.
    head = lines.match(text, start, start + 200)
    value = re.sub(r"\r?\n *", "", head[0]).strip() if head else ""
    if not head or not _is_quoted_secret(value, label, "assigned"):
        return None
    return (lines.match(text, start) or head).span()


def _is_secret_item(value: str, label: Label) -> bool:
    """Lists and columns also hold a lexer's tokens, and the names of secrets."""
    manner = "beside" if label.ambiguous or label.role == "password" else "said"
    value = value[:100]
    if " " in value or values.is_identifier(value):
        return False
    return _is_bare_secret(value, label, manner, ",", "")


def _list_after(label: Label, text: str) -> Iterator[Span]:
    if label.extended or not (items := re.compile(_LIST).match(text, label.end)):
        return
    for item in re.compile(_ITEM).finditer(text, *items.span(items.lastindex or 0)):
        if _is_secret_item(item[1] or item[2], label):
            yield item.span(item.lastindex or 0)


def _secret_at(start: int, text: str, label: Label, manner: str, link: str) -> Span | None:
    if quoted := re.compile(_QUOTED).match(text, start):
        group = quoted.lastindex or 0
        return quoted.span(group) if _is_quoted_secret(quoted[group], label, manner) else None
    # A generator's password may hold any sign, including those that would end a bare value.
    word = re.compile(_LAST_WORD).match(text, start) if label.role == "password" else None
    if word and values.is_scrambled(word[0]) and word[0][-1] not in ".,;":
        return word.span()
    bare = re.compile(_BARE).match(text, start)
    if not bare:
        return None
    value = bare[0].rstrip(_PUNCTUATION)
    after = text[start + len(value) : bare.end() + 20]
    # `f(password=other)` is code. Elsewhere, a sign without spaces is a shell's or a DSN's.
    if manner == "assigned" and link == "=" and not re.match(r"\)|,(?!\w+=)", after):
        shouted = text[label.start : label.end].isupper() and label.role in ("password", "secret")
        flag = label.role == "password" and re.search(r"(?:^|\s)--[a-z-]*$", label.before)
        manner = "environment" if shouted or flag else "setting"
    if not _is_bare_secret(value, label, manner, link, after):
        return None
    # Only the start of a value is judged, so that a rejected one costs little.
    rest = re.compile(f"{_CHARACTER}*+").match(text, bare.end())
    return start, start + len(text[start : (rest or bare).end()].rstrip(_PUNCTUATION))


def _is_quoted_secret(value: str, label: Label, manner: str) -> bool:
    if value != value.strip() or not values.is_literal(value):
        return label.role == "password" and values.is_scrambled(value)
    linked = manner not in ("beside", "distant")
    if " " in value:  # A passphrase, unless it is a caption or a message about one.
        about = re.search(r"[{}]|%s|^[,.;:)]|[.:(=,]$", value) or names_password(value)
        return label.role == "password" and linked and len(value) <= 64 and not about
    if manner == "distant":
        return _is_unmistakable(value, label)
    if label.role == "password" and linked:
        return len(value) >= 3 and not _is_caption(value)
    if label.role == "password":
        return _is_loose_password(value) or values.is_odd_word(value)
    if _is_versioned_name(value, label, manner):
        return False
    if label.role == "secret" and manner in ("assigned", "setting"):
        return len(value) >= 8 or values.is_mixed(value)
    return _looks_the_part(value, label, manner)


def _is_versioned_name(value: str, label: Label, manner: str) -> bool:
    """Words and a version, as in `app-secrets-v2`, where a name is as likely as a value."""
    doubtful = label.ambiguous or manner == "said"
    return doubtful and bool(re.fullmatch(r"(?:[a-z]{1,12}+[-_])+v\d{1,2}", value))


def _is_caption(value: str) -> bool:
    """A field's name or its translation, as in `"password": "Passwort"`."""
    if value.isascii() and not is_label_word(value):
        return bool(re.fullmatch(r"(?i)[a-z_.-]+[_.-]password", value))
    return names_password(value) and not values.is_mixed(value)


def _is_bare_secret(value: str, label: Label, manner: str, link: str, after: str) -> bool:
    if not values.is_literal(value) or re.match(_UNIT_OR_PLACE, after):
        return False
    if manner == "environment":  # No code stands there, unless it fetches the value.
        fetches = re.match(r"(?i).*(?:env(?:iron)?|config|settings|self|args|get\w*)[.(\[]", value)
        if label.role == "password":
            return len(value) >= 4 and not fetches
        return len(value) >= 8 and not value.isdigit() and not fetches
    if manner == "distant":
        return _is_unmistakable(value, label)
    if label.role == "password":
        return _is_bare_password(value, manner, link, after)
    if values.is_code(value) or values.is_address(value):
        return False
    if _is_versioned_name(value, label, manner):
        return False
    if label.role == "secret" and manner in ("assigned", "setting") and values.is_mixed(value):
        return True
    return _looks_the_part(value, label, manner)


def _is_bare_password(value: str, manner: str, link: str, after: str) -> bool:
    # "The password is hashed with…" goes on, so a plain word counts only where it comes last.
    last = bool(re.match(_ENDS_STATEMENT, after))
    if values.is_code(value):
        # In YAML, with no comma after it, a name in snake case is no variable.
        in_yaml = manner == "assigned" and link.strip() == ":" and last
        return in_yaml and bool(re.fullmatch(r"[a-z\d_]+(?<!password)", value))
    if value.isdigit():
        return len(value) >= 4 and (manner != "beside" or last)
    if manner == "beside":
        return _is_loose_password(value)
    if values.is_address(value) or (re.fullmatch("[A-Za-z]+!", value) and after[:1] in (",", ")")):
        return False  # The latter is a GraphQL argument's type.
    if values.is_mixed(value) or values.is_generated(value):
        return True
    if manner == "setting":
        return values.is_odd_word(value, shortest=4 if link == "=" else 6) or value in _DEFAULTS
    if value in _DEFAULTS and (manner, value) != ("said", "secret"):
        return last or (after[:1] == "," and link != "=" and value != "secret")
    return last and values.is_odd_word(value)


def _is_loose_password(value: str) -> bool:
    """For a value that merely stands next to the label, as the next word of a sentence does."""
    made_up = values.is_mixed(value) or values.is_generated(value)
    return made_up and not values.is_identifier(value) and not values.is_address(value)


def _is_unmistakable(value: str, label: Label) -> bool:
    if label.role == "password":
        return values.is_strong(value)
    return len(value) >= 20 and values.is_strong(value) and values.is_generated(value)


def _looks_the_part(value: str, label: Label, manner: str) -> bool:
    if label.role == "key" or manner == "beside":
        return len(value) >= 16 and values.is_generated(value)
    if values.is_address(value) or (label.ambiguous and values.is_identifier(value)):
        return False
    made_up = len(value) >= 6 and values.is_mixed(value) and any(map(str.isdigit, value))
    run_together = manner != "said" and re.fullmatch("[a-z]{16,}", value)
    return made_up or values.is_generated(value) or bool(run_together)
