"""Secrets in shell commands, where only the program says what an argument is.

Long flags such as `--password` and prefixes such as `PGPASSWORD=` name their value, and are left
to `named`.
"""

import re
from collections.abc import Callable

from .shapes import Shape, Span, by_hint, find_shapes
from .values import is_generated, is_literal, is_made_up, is_strong

_ARGUMENT = r"""(?:\$?"([^"\n]{1,200})"|\$?'([^'\n]{1,200})'|((?![-<>|&;])[!#-&(-:<-_a-{}~]++))"""
# Up to the next argument of one command. It may span lines, and quote a URL's "&" or SQL's ";".
_SAME_COMMAND = r"""\b(?:\\\r?\n|[^\n|;&]|&(?=\w)|;(?=["'])){0,200}?\s"""
_NO_PORT = r"(?![\d.]{1,40}:\d)"


def _flag(programs: str, flag: str, accept: Callable[[str], bool] = is_literal) -> Shape:
    """The argument of a flag. `programs` holds the beginnings of their names, split by "|"."""
    program = rf"\b(?<!name )(?<!grep )(?:{programs})\w{{0,12}}"
    return Shape(programs, rf"{program}{_SAME_COMMAND}{flag}{_ARGUMENT}", accept)


def _login(programs: str, flag: str) -> Shape:
    """A flag whose argument is a user, a separator and the password."""
    password = r"""((?:[^\s"'`;]|;(?=\S))++)"""
    return Shape(
        programs,
        rf"""\b(?:{programs}){_SAME_COMMAND}{flag}["']?[^\s:%,]{{1,100}}+[:%,](?!//){password}""",
        is_literal,
    )


def _positional(hints: str, command: str, accept: Callable[[str], bool] = is_literal) -> Shape:
    return Shape(hints, rf"\b(?:{command}) {_ARGUMENT}", accept)


def _is_key(value: str) -> bool:
    return is_literal(value) and (is_made_up(value) or is_generated(value))


# A quick test that spares most texts the search for each program below.
_ANY_FLAG = (
    r"-(?<=\s-)(?:[pPwuU]|(?:[abkN]|[A-Za-z]{1,4}[uU])\b|-(?:auth|body|value|(?:proxy-)?user))"
)
_FLAGS = by_hint(
    _flag("mysql|mariadb|7z|unrar", f"-p{_NO_PORT}"),
    _flag("mongo", f"-p ?{_NO_PORT}"),
    _flag("sqlcmd|bcp|isql|zip|mosquitto_|ipmitool", "-P ?"),
    _flag("unzip|ssh-keygen", "-[PN] "),
    _flag("redis-cli|valkey-cli", "-a "),
    _flag("ldap|-password", "-w ?"),  # The latter is macOS's `security add-generic-password`.
    _flag("openssl", r"(?:-k |-pass(?:in|out|word)? pass:)"),
    _flag("secret set|secret create", "(?:-b|--body|--value)[ =]", _is_key),
    _login("curl", "(?:-[A-Za-z]{0,4}[uU] ?|--(?:proxy-)?user[ =])"),
    _login("smbclient|rpcclient|lftp", "(?:-[uU] ?|--user[ =])"),
    Shape(
        "http ",
        rf"""\bhttp{_SAME_COMMAND}(?:-a|--auth) [^\s:]{{1,100}}+:([^\s"'`]++)""",
        is_literal,
    ),
    Shape("sshpass", rf"\bsshpass -p ?{_ARGUMENT}", is_literal),
    Shape(
        " login",
        rf"\b(?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf) login{_SAME_COMMAND}"
        rf"-p ?{_ARGUMENT}",
        is_literal,
    ),
    # Any program that is given a user may be given a password. `-p` is also a port or a path.
    Shape(" -u ", rf" -[uU] \S{{1,100}}{_SAME_COMMAND}-[pPw] {_ARGUMENT}", is_strong),
)

_READERS = "sudo |su |passw|passphrase|kinit|cryptsetup|secret|-token"
_READS_SECRET = r"""(?x:
    \b(?: sudo (?:\ -[\w-]{1,20}(?:\ [^\s-]\S{0,40})?){0,3}? \ (?:-[a-z]{0,3}S[a-z]{0,3}|--stdin)
        | (?:ch|smb|vnc)?passwd(?<!etc/passwd) | kinit | cryptsetup | su(?=\ )
        | secrets?\ (?:set|put|create|add) )\b
  | --(?:password|passphrase|passwd|token)-(?:stdin|fd|on-stdin) | --with-token )"""
_ECHO = r"""\b(?:echo|printf)(?: -[neE]{1,2})?(?: ["']?%s(?:\\n)?["']?)? """
_PIPE = r" {0,4}\|\s{0,4}+(?!\|)(?![ef]?grep|rg |sed |awk |tee )[^\n|;&]{0,160}?"
_STANDARD_INPUT = by_hint(
    Shape(
        "chpasswd",
        rf"""{_ECHO}["']?[\w.-]{{1,40}}:([^\s"']{{1,200}})["']?{_PIPE}chpasswd""",
        is_literal,
    ),
    Shape(_READERS, rf"{_ECHO}{_ARGUMENT}{_PIPE}(?!chpasswd){_READS_SECRET}", is_literal),
    Shape(
        "base64",
        rf"""{_ECHO}["']?(?:[\w.-]{{1,40}}:)?([^\s"'|]{{1,200}}+)["']?{_PIPE}base64(?! -+[dD])""",
        is_strong,
    ),
    Shape(_READERS, rf"{_READS_SECRET}[^\n|;&]{{0,160}}?<<< ?{_ARGUMENT}", is_literal),
    Shape(
        _READERS,
        rf"""{_READS_SECRET}[^\n|;&]{{0,160}}?<<-? ?["']?\w{{1,20}}["']?\r?\n"""
        r"(?:\w{1,40}:)?(\S{1,200}+)\r?\n",
        is_literal,
    ),
)

_POSITIONALS = by_hint(
    _positional(
        "htpasswd", r"htpasswd(?= -\w*b| -\S+ -b)(?: [^\s|;&>]+(?= [^\s|;&>])){2,6}+", _is_key
    ),
    _positional("-securestring", r"(?i:ConvertTo-SecureString(?: -String)?)"),
    _positional("rabbitmqctl", r"rabbitmqctl (?:add_user|change_password) \S{1,60}"),
    _positional("net user ", r"net user \S{1,60}", _is_key),
    _positional("vault ", r"vault (?:login|operator unseal)", _is_key),
    _positional("requirepass", r"requirepass", is_made_up),
    Shape("auth ", rf"AUTH (?<!\SAUTH )(?:[a-z]{{1,20}} )?{_ARGUMENT}", _is_key),  # Redis.
    Shape(  # Oracle's user/password@database.
        "oracle:|sqlplus|pdp |connect ",
        r"(?:jdbc:oracle:\w{3,4}:|\b(?:(?:sqlplus|expdp|impdp)(?: -\w{1,8})?"
        r"""|(?i:connect)(?= \w+/[^\s/@]+@)) ["']?)\w{1,40}/"""
        r"""(?:"([^"\n]{1,100})"|([^\s@"'`/]{1,100}+)(?!/))""",
        is_literal,
    ),
)


def command_secrets(text: str, lowered: str) -> list[Span]:
    spans = find_shapes(_POSITIONALS, text, lowered)
    if "-" in text and re.search(_ANY_FLAG, text):
        spans += find_shapes(_FLAGS, text, lowered)
    if "<<" in text or ("|" in text and ("echo " in text or "printf " in text)):
        spans += find_shapes(_STANDARD_INPUT, text, lowered)
    return spans
