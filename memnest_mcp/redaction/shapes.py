"""The shapes of values that only look like secrets. Each pattern is matched at a value's start."""

PLACEHOLDER = r"""(?xi)
    [\W_x0]*$ | .*(?:\.\.\.|…|\*\*\*|xxxx|_xxx$|\[redacted\])          # ****, sk-...
  | (?:[a-z]+[ _.-])* (?:pass(?:word|wd|phrase)?|pwd?|token|here|(?:change|replace)[_-]?me) $
  | (?:[a-z]+[_-])* (?:my|the|test|dummy|fake|example|sample|mock|api) [ _-]?(?:api[_-]?)?key$
  | (?:[a-z]+[_-])? (?:your|insert|replace|paste) [ _-]               # xoxb-your-bot
  | (?-i:(?:p|[a-z]+P)assword[12]$)                                    # a form's two fields
  | (?:none|null|nil|true|false|undefined|redacted|hidden|masked|str|string|required|optional
      |text|stdin|todo|tbd|n/a|\w+\(\d+\))$
"""
# What says where the secret is kept, or stands for it.
REFERENCE = r"""(?x)
    [{\[(\\] | <(?:[\w -]*$|.*>|[^ -~]|<)                             # {{ pw }}, <your key>
  | [$#%][{(] | .*\$\{ | %\w+%?$ | [A-Z][A-Z\d]*(?:_[A-Z\d]+)+$       # ${PW}, %PW%, DB_PW
  | (?:[$!-][A-Za-z_:-]+|\$[A-Z\d_]+) (?:$|[/.\[>]) | -[a-z-]+\d\d?$  # $PW2, !secret, --force
  | .*\b(?:[Ee]nv(?:iron)?|config|settings|self|args|get\w*)[.(\[]    # process.env.PW
  | \^?\.\+ | \^[\[(\\] | .*(?:a-z|0-9|\.\*|\\\.)                     # ^[a-z]{8}$
  | [~.]*/[a-z_.-]+\d?/ | [A-Z]:\\ | id= | [a-z]+:// | (?:arn|vault|file|env):  # /run/db
  | (?:[a-z\d]+-)+(?:tls|cert|creds|credentials|secrets)(?:-?v?\d+)?$ # shop-secrets-v2
  | \$(?:2[aby]|argon2\w*|[56y])\$ | ENC[\[(] | (?i:sha)\d+[:-] | pk_ # hashed, encrypted or public
"""
TECHNICAL_TERM = r"""(?xi)
    (?:argon2|[bs]crypt|pbkdf2|(?:sha|aes|rsa|utf|rfc|cve|iso)-?\d|md5|[ehr]s\d{3}|ed25519|base\d\d
      |oauth|erc\d|scram\b|tls|x\.?509|pkcs|u?int\d|1password|bitwarden|keychain|vault\b|hmac|fido2
      |auth0)[\w.+-]{0,20}$
  | (?:chrome|firefox|safari|edge|i?os|iphone|android|windows|ubuntu|python|java|node|php|vue
      |postgres|mysql|sqlite|\w*lib|lib\w{1,3})\d{1,3}$               # a product's version
  | [*+~]*\d[\dx.+-]{0,12}                                            # 3600s, 24bit@96kHz
    (?:[a-z]{1,3}s?|(?:bit|byte|char|digit|day|hour|minut|secon|token)[a-z]*) (?:@\d+\w+)?$
  | (?-i: (?:[a-z\d]+|[A-Z\d]+)-(?:[a-z]{3,}(?:ed|al|ble)|only|ready)$ )  # e2e-tested
  | \#[\da-f]{6}$ | 0x[\da-f]{40}$ | (?-i:[a-z]+)[/-][\w./-]+\#\d+$   # colour, wallet, org/repo#12
"""
CODE_OR_ADDRESS = r"""(?x)
    [*&@:!]{0,2} [A-Za-z_]\w* (?:(?:\??\.|::|->)[A-Za-z_]\w*)* !?[(\[<]    # a call or an index
  | (?! (?:(?!(?i:pass|pw|secret|token|key)|_v\d|\.[a-z])[A-Za-z_.])++\d$ )  # old_pw2, not a_fox2
    [*&@:]{0,2} [A-Za-z_]\w* (?:(?:\??\.|::|->|_)[A-Za-z_]{2,}[1-3]?)+ !?$
  | [A-Z]\w*(?:Str|String|Bytes|Token|Key|Type|Array|Buffer|Hash|Error|Exception)$
  | (?:[a-z]+\.){2,}[A-Z]\w+$                                         # com.shop.Argon2Hasher
  | (?:String|Int|ID|Secret|Pass[a-z]+)!$ | bytes\d\d$                # GraphQL's, Solidity's types
  | [A-Za-z_-]{3,}=(?!=|$|[A-Z][a-z]+\d+$) | Test[A-Z_][\w/#]+$       # ttl=60, TestLogin2
  | (?: [.@]?[a-z][a-z\d_.-]*(?:/[a-z\d_.-]+)+/? | [\w./-]+\.[a-z]{2,5} ) (?:[:#][\w:.-]+)?$ # paths
  | [a-z][\w./+-]+ (?:@[a-z\d-]+[.:]|[@=>~]=?[v^~]?\d+\.\d)           # bob@db1.lan, vite@5.1
"""
# Its shape is that of the password Acorn2Oak, so its first or last word has to be a programmer's.
NAME_WITH_NUMBER = r"""(?x)
    (?:use)? (?:[Ww]eb3|[Ww]in32|[A-Za-z]{3,8}4j|[A-Za-z](?:1\d|8)[a-z])    # Neo4jDriver, a11yAudit
    (?:[A-Z][a-z]+|[A-Z]{2,3}$)+ $
  | [A-Za-z]+ \d{1,3} [A-Z]? (?:[A-Z][a-z]+)*                         # S3Client, LoginV2Page
    (?:API|Adapter|Chart|Client|Config|Context|Controller|(?:De|En)coder|Dialog|Driver|Form|Handler
      |Instance|Modal|Page|Parser|Provider|Router|SDK|Server|Service|Session|Socket|Store|UI) $
"""
HASH_OR_ID = r"""(?x)
    (?!\d+$) (?:[a-z]+[-_/])* [\da-f]{7,19}(?:-[a-z\d]{5})?$          # short commits, pods
  | (?:[a-z]+[-/])* [\da-fA-F]{40}$ | [\dA-F]{16}$ | \d{20,}$         # commits, GPG key ids, seeds
  | (?:[\w.]+-){2,}[\da-f]{20,}$                                      # a cache's key
  | (?i:.*[\da-f]{8}(?:-[\da-f]{4}){4}) | 0[01][\dA-Z]{24}$           # UUID, ULID
  | 0x[\da-fA-F]{1,40}$ | AAAA[BCE] | Qm\w{44}$                       # number, SSH public key, IPFS
  | 1[\w-]{43}$ | [a-z]+_0[01]\w{22,24}$ | __?Z[NLST]\w+$             # Drive, TypeID, C++ symbol
  | (?:req|resp|rs|fc|msg|call|run|job|evt|cus|sub|price|prod|acct|org|user|pi|ch|cs)[_-]\w*\d\w*$
"""
