"""Secrets that their own form, or the syntax around them, gives away.

Every pattern is linear: a repeat is bounded, or is possessive and cannot start again inside the
run that it has just read.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .values import is_code, is_generated, is_literal, is_made_up, is_mixed, is_strong

Span = tuple[int, int]


class Shape(NamedTuple):
    hints: str  # Lower case, split by "|". Without one in the text, the pattern is never compiled.
    pattern: str  # The secret is the last group that matched, or else the whole match.
    accept: Callable[[str], bool]


# A literal \n, as in a JSON string, also ends the word before a token.
_WORD_START = r"(?:(?<![\w-])|(?<=\\[nt]))"


def _token(hints: str, pattern: str) -> Shape:
    return Shape(hints, f"{_WORD_START}(?:{pattern})", _is_not_sample)


def _is_not_sample(token: str) -> bool:
    return len(set(token[-16:])) > 1 or not token.endswith(("x", "X", "_", "-"))


def _is_run(value: str) -> bool:
    return len(value) >= 16 and value.isalpha()


def _is_long_key(value: str) -> bool:
    return len(value) >= 16 and is_generated(value)


def _has_key_material(block: str) -> bool:
    """False for code or prose that only names both markers."""
    return bool(re.search(r"(?:KEY|BLOCK)-----(?:\s*\n|\\[rn])|[A-Za-z0-9+/]{32}", block))


def _is_basic_login(value: str) -> bool:
    import base64

    try:
        login = base64.b64decode(value + "==").decode()
    except ValueError:
        return False
    return ":" in login and login.isprintable()


def _is_beyond_doubt(value: str) -> bool:
    """Upper and lower case, a digit and a sign, which password rules ask for and names lack."""
    classes = ("[A-Z]", "[a-z]", r"\d", r"(?<=.)(?:[!$%^&*]|#(?!\d+$)|@(?=.*[A-Z]))")
    measure = re.fullmatch(r"\d+(?:x\d+)*[A-Za-z]{0,4}@\d+[A-Za-z]{1,4}", value)  # 1080p@60Hz
    return all(re.search(sort, value) for sort in classes) and is_strong(value) and not measure


def by_hint(*shapes: Shape) -> dict[str, list[Shape]]:
    table: dict[str, list[Shape]] = {}
    for shape in shapes:
        for hint in shape.hints.split("|"):
            table.setdefault(hint, []).append(shape)
    return table


_KEY_BEGINS = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_AUTHORIZATION = r"""(?i)authorization[\\"'\] ]{0,4}(?:[:=,]|=>)[\\"'` ]{0,4}"""

# Each of these is one long word, so their hints are looked for in such words alone.
_LONG_WORD = 20
_TOKENS = by_hint(
    Shape("sk-", _WORD_START + r"sk-[\w-]{20,}+", lambda key: is_generated(key[3:])),
    _token("sk-", r"sk-(?:ant|proj|svcacct|admin|or-v1)-[\w-]{20,}+"),
    _token("k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+"),
    _token("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"(?:gh[pousr]|github_pat)_\w{20,}+"),
    _token("glpat-|glrt-|gldt-|glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+"),
    _token("akia|asia", r"A[KS]IA[A-Z0-9]{16}\b"),
    _token("aiza|ya29.|gocspx-", r"AIza[\w-]{30,}+|(?:ya29\.|GOCSPX-)[\w-]{20,}+"),
    _token("hf_|npm_|gsk_|r8_|xai-|pplx-", r"(?:(?:hf|npm|gsk|r8)_|xai-|pplx-)[A-Za-z0-9]{30,}+"),
    _token("pypi-ag|dckr_pat_|hvs.", r"(?:pypi-Ag|dckr_pat_|hvs\.)[\w-]{24,}+"),
    _token("_v1_|shpat_|shpss_|sbp_", r"(?:do[opr]_v1|shp(?:at|ss)|sbp)_[a-f0-9]{32,}+"),
    _token("lin_api_|ntn_|secret_", r"(?:lin_api|ntn|secret)_[A-Za-z0-9]{40,}+"),
    _token("sg.", r"SG\.[\w-]{16,}+\.[\w-]{16,}+"),
    _token("age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    _token("eyj", r"eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{8,}+){0,2}"),  # JWT and JWE.
    Shape(":aa", r"(?<!\d)\d{8,10}:AA[\w-]{30,}+", _is_not_sample),  # Telegram.
    Shape("key=", r"[?&]key=([A-Za-z0-9]{20,}+)", is_generated),
)
_SHAPES = by_hint(
    Shape(
        "/services/|/webhooks/",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,}+)",
        _is_not_sample,
    ),
    Shape("://", r"://([\w-]{20,}+)@", is_generated),
    _token("xox|xapp-", r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{9,}+"),
    Shape(
        "private key",
        rf"(?s){_KEY_BEGINS}(?:(?!-----).)*+-----END [A-Z0-9 ]{{1,40}}-----",
        _has_key_material,
    ),
    Shape(  # A key that was cut off before its end.
        "private key",
        _KEY_BEGINS + r"(?:(?:\s|\\[rn])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++))++",
        bool,
    ),
    Shape(
        "authorization",
        _AUTHORIZATION + r"(?:bearer|basic|token|bot|apikey) +([\w.~+/|:-]{5,}+=*+)(?![\w\"]\w)",
        lambda value: (
            is_literal(value) and (is_mixed(value) or is_generated(value) or _is_run(value))
        ),
    ),
    Shape(  # Any other scheme. The word before the value could also be prose.
        "authorization",
        _AUTHORIZATION + r"[a-z][\w-]{1,30}+ +([\w.~+/|:!@#$%^&*-]{8,}+=*+)(?![\w\"]\w)",
        lambda value: (
            is_strong(value) or (is_made_up(value) and value.islower()) or _is_long_key(value)
        ),
    ),
    Shape(  # A scheme with parameters, such as Digest, OAuth 1 or AWS's.
        "authorization",
        _AUTHORIZATION + r"""[^\n]{1,500}?(?:response|signature|sig|mac|key|token)=\\?["']?"""
        r"([\w%.~+/-]{8,}+=*)",
        is_generated,
    ),
    Shape("bearer ", r"(?i)\bbearer +([\w.~+/-]{12,}+=*)", is_generated),
    Shape("basic ", r"\bBasic +([A-Za-z0-9+/]{8,}+=*)", _is_basic_login),
    # The password runs to the last "@", since people paste them without escaping.
    Shape(
        "://",
        r"""://[^\s:/"'<>\[]{0,100}+:(?!\d{1,5}[/?,])((?:(?!://)[^\s"'<>]){1,200}?)"""
        r"""@(?=[^\s@/"']{1,200}+(?!@))""",
        is_literal,
    ),
    Shape(  # In "p@ss/word@db/app", "ss" could be the host. It has no dot or port, so we read on.
        "://",
        r"""(?x)
            # A web address may end in "repo@main", so there the real host needs a port or a path.
            (?: (?<!http)(?<!https):// | ://(?=(?:[^\s@]{1,200}+@){2}[\w.-]{1,100}+[:/]\S) )
            [^\s:/"'<>\[]{0,100}+ : (?!\d{1,5}[/?,])
            ([^\s"'<>@:]{1,100}+ @ (?!localhost/) [^\s"'<>.:/?]{0,40}+ / [^\s"'<>.:?,;]{1,100})
            (?<!/) @ (?=[A-Za-z]|\d+(?:\.\d+){3}) (?!v\d)     # a host follows, and not a version
        """,
        is_literal,
    ),
    Shape(  # An authenticator's secret, as set-up pages show it: Base32 in groups of four.
        "otp|2fa|mfa|secret",
        r"(?i:otp|2fa|mfa|secret)(?:[ _]\w{1,10}){0,2}[*\"']{0,2}(?: is| ?[:=])[ *\"'`]{0,4}"
        r"((?:[A-Z2-7]{4} ){3,15}[A-Z2-7]{4}|(?:[a-z2-7]{4} ){3,15}[a-z2-7]{4})\b",
        is_mixed,
    ),
    Shape("sig=|signature=", r"[?&](?:sig|X-Amz-Signature)=([\w%+/=-]{32,}+)", is_generated),
    Shape("@tcp(", r"(?<![\w:])\w{1,40}:(\S{1,100}?)@tcp\(", is_literal),  # Go's MySQL driver.
    Shape(
        "cookie",
        r"(?i)(?:\bcookie:| --cookie) [^\n]{0,200}?(?:sess|sid|auth|jwt|remember)\w{0,20}="
        r"([\w%.:+/-]{16,}+=*)",
        is_generated,
    ),
    Shape(  # user:password@host, without a scheme.
        "@", r":(?<=\w:)([^\s:/@\"'`]{8,64}+)@(?!sha\d)[\w.-]{2}", is_strong
    ),
    Shape(  # A line of .pgpass: host:port:database:user:password.
        ":",
        r":(?:\*|[56]43\d|(?<=\.[a-z]{3}:|host:)\d{4,5})(?::(?:[A-Za-z_][\w.@-]{0,62}+|\*)){2}"
        r""":((?:[^\s:"'`\\]|\\[:\\]){1,200}+)(?!:)""",
        is_literal,
    ),
    Shape("login", r"\bmachine \S+\s+login \S+\s+password (\S++)", is_literal),  # .netrc
    Shape(" password", r"password is generated for \S{1,100}: (\S{8,}+)", bool),  # MySQL.
    Shape("pin", r"PIN(?<![A-Za-z]PIN)(?: code)?(?: is| ?[:=]|[은는]) ?(\d{4,8})\b", bool),
    Shape(  # After any label at all, so that no list of languages has to be complete.
        ":", r"(?m): ([\w!@#$%^&*]{8,40}+)[ \t\r]*$", _is_beyond_doubt
    ),
    Shape(
        " password",
        r"""(?<!\S)["'`]?([^\s"'`]{6,64}+)["'`]? (?:is|as) (?:the|my|our) """
        r"(?:\w{1,20} )?password\b(?! [a-z]{4})",
        lambda value: is_literal(value) and is_mixed(value) and not is_code(value),
    ),
    Shape(  # "Log in with admin / …"
        "login|log in|sign in|cred|account|계정|로그인",
        r"(?:\b(?i:log ?in|sign in|cred(?:ential)?s|account)|계정|로그인)"
        r"(?: (?:to|at|on|for) \S{1,60})?(?: (?:with|as|using|is|are)|은|는)?:? "
        r"`?[a-z][\w.@+-]{1,60}+`?(?: ?/ ?|:)`?([\w!#$%&*+.=?@^~-]{6,64})(?<![.?])"
        r"(?=[.?]?(?:[^!-~]|[`\"',;)]|$))",  # It ends there, as a path or a call would not.
        is_made_up,
    ),
    Shape(
        "auth",
        r"""uth(?<=[Aa]uth)=?\(["'][^"'\n]{1,100}+["'], ?["']([^"'\n]{1,200}+)""",
        is_made_up,
    ),
    Shape(
        "identified ",
        r"""(?i)(?:['"`]|\buser \w{1,40}) identified (?:with \w{1,40} )?by """
        r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([\w#$]{4,60})(?=;))""",
        is_literal,
    ),
)


def shaped_secrets(text: str, lowered: str) -> list[Span]:
    spans = find_shapes(_SHAPES, text, lowered)
    words = lowered.replace("/", " ").split()
    long_words = " ".join([word for word in words if len(word) >= _LONG_WORD])
    if long_words and re.search(r"[\w-]{16}", long_words):
        spans += find_shapes(_TOKENS, text, long_words)
    return spans


def find_shapes(table: dict[str, list[Shape]], text: str, lowered: str) -> list[Span]:
    spans = []
    for shape in {shape for hint in table if hint in lowered for shape in table[hint]}:
        for match in re.finditer(shape.pattern, text, re.ASCII):
            group = match.lastindex or 0
            if shape.accept(match[group]):
                spans.append(match.span(group))
    return spans


# Three backticks or tildes that begin a line open a block of code, and the next such line ends it.
_PRIVATE_MARKS = r"""(?aimx)
    `<private>` | ^[ \t]*+(?P<fence>```(?=`*+[^`\n]*+$)|~~~) | (?P<close></private\s*+>)
  | (?P<in_path> (?<=[\w/:@.-])<private>(?=[/._-]\w) )
  | <private\s*+>
"""


def private_blocks(text: str, lowered: str) -> Iterator[Span]:
    """<private>…</private>, nested or left open.

    A tag alone in backticks is only a mention. So is one within a path that is never closed. In
    a fenced block of code, one that is left open ends with the block.
    """
    if "<private" not in lowered:
        return
    unclosed: list[re.Match[str]] = []
    fences: list[int] = []
    for mark in re.finditer(_PRIVATE_MARKS, text):
        if mark["fence"]:
            fences.append(mark.start())
        elif mark["close"]:
            if unclosed:
                yield unclosed.pop().start(), mark.end()
        elif not mark[0].startswith("`"):
            unclosed.append(mark)
    for tag in unclosed:
        fences_before = bisect_right(fences, tag.start())
        fenced = fences_before % 2 and fences_before < len(fences)
        if not tag["in_path"]:
            yield tag.start(), fences[fences_before] - 1 if fenced else len(text)


def is_private_to_end(text: str) -> bool:
    """Whether a <private> that is left open hides all the rest."""
    text += "\n"  # So that no closed block reaches the end.
    return any(end == len(text) for _, end in private_blocks(text, text.lower()))
