import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memnest_mcp.redaction import MASK, mask_known, redact, strip_escapes, worth_masking


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


# Built from parts, so that secret scanners have nothing to report.
TOKENS = [
    "sk-" + noise(48),
    "sk-" + "ant-api03-" + noise(90),
    "sk-" + "proj-" + "a" * 40,
    "sk_" + "live_" + noise(24),
    "ghp" + "_" + noise(36),
    "github" + "_pat_" + noise(22) + "_" + noise(59),
    "glpat" + "-" + noise(20),
    "xoxb" + "-1234567890-" + noise(24),
    "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "AIza" + noise(35),
    "hf" + "_" + noise(34, string.ascii_letters),
    "npm" + "_" + noise(36),
    "pypi-" + "AgEIcHlwaS5vcmc" + noise(60),
    "SG" + "." + noise(22) + "." + noise(43),
    "123456789" + ":AA" + noise(33),
    "eyJ" + noise(30) + ".eyJ" + noise(50) + "." + noise(43),
]
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
KEY_BODY = "\n".join([noise(64), noise(63), noise(20) + "=="])

# What stands between « and » is masked, and nothing else.
SECRETS = [
    "DB_PASSWORD=«hunter2»",
    "sent «eyJ" + "hbGciOiJub25lIn0.e30.»",
    "Authorization: Token «9f8e7d6c5b4a»",
    "ssh-keygen -t ed25519 -N «bluewhale» -f id",
    "influx -u ops -p «hunter22»",
    "schtasks /s host /p «hunter22»",
    'secret = "«my_own_words»"',
    "export PGPASSWORD=«swordfish» && psql",
    "DB_PASS=«swordfish»\nDB_HOST=db",
    "MYSQL_PWD=«Tr0ub4dor&3»",
    "JWT_SECRET=«supersecretvalue»",
    "SECRET_KEY_BASE=«9f86d081884c7d659a2feaa0c55ad015»",
    f"aws_secret_access_key = «{noise(13)}/{noise(7)}/{noise(18)}»",
    f"STRIPE_KEY=«{noise(32)}»",
    f"API_TOKEN=«{noise(700)}» next",
    'password = "«correct horse battery staple»"',
    "password: str = '«swordfish»'",
    'os.environ["DB_PASSWORD"] = "«abc»"',
    '{"user": "app", "password": "«p@ss\\"w0rd»", "port": 5432}',
    '{\\"apiKey\\": \\"«a1b2c3d4e5f6»\\"}',
    "'password' => '«letmein»',",
    "db:\n  password: «swordfish»\n  port: 5432",
    "- name: DB_PASSWORD\n  value: «s3cr3t-pw»",
    "<password>«swordfish»</password>",
    "**Password:** «Winter2026!»",
    "Server=db;User Id=sa;Password=«swordfish»;Encrypt=true",
    "https://example.com/cb?access_token=«a1b2c3d4e5f6»&page=2",
    "X-Api-Key: «550e8400-e29b-41d4-a716-446655440000»",
    "deploy --password «swordfish» --force",
    "deploy --api-key=«a1b2c3d4e5»",
    "mysql -u root -p«swordfish» shop",
    "curl -s -u admin:«swordfish» https://example.com",
    "redis-cli -h cache -a «swordfish» ping",
    "sshpass -p '«open sesame»' ssh host",
    "CREATE USER app WITH PASSWORD '«swordfish»';",
    "CREATE USER app IDENTIFIED BY '«swordfish»';",
    "postgres://app:«swordfish»@db:5432/shop",
    "redis://:«p/a@ssw0rd#1»@cache/0 and mail me@example.com",
    f"https://«{noise(40)}»@example.com/repo.git",
    f"https://hooks.slack.com/services/«T0000/B0000/{noise(24)}»",
    f'curl -H "Authorization: Bearer «{noise(30)}»" localhost',
    "Authorization: Basic «dXNlcjpwYXNz»",
    "authorization: token «abc123»",
    "The password is «hunter2».",
    "my password is «swordfish»",
    "The password for the staging database is «Xk9#mP2$vL», so use that.",
    "I changed the admin password to «Winter2026!» yesterday",
    'The wifi password is "«open sesame»".',
    "The passphrase is «correct-horse-battery-staple».",
    "Log in with password «hunter2» first",
    "the API key is «a1b2c3d4e5f6g7h8»",
    "user: admin, pw: «qwer1234»",
    "Password:\r\n«Hunter2!x»\r\nThanks",
    "The password is:\n\n    «Tr0ub4dor&3»",
    "**API key:**\n\n```text\n«a1b2c3d4e5f6g7h8i9»\n```",
    "The password is:\n```\n«swordfish»\n```",
    "비밀번호:\n«qwer1234!»",
    "login with admin / «Passw0rd!»",
    "Log in to staging as `admin`/`«hunter2»`, then wait",
    "The creds are admin:«hunter22». Test account: qa@example.com / «Test1234!»",
    "테스트 계정은 admin / «qwer1234!»입니다",
    "The password's «Hunter22», wifi password - «Hunter33»",
    "define('DB_PASSWORD', '«S3cret99»'); get(url, auth=('bob', '«S3cret99»'))",
    '<property name="password" value="«swordfish»"/>',
    f"client-key-data: «{noise(80)}»",
    f"my key: «{noise(32)}» for https://maps.example.com/api?key=«{noise(24)}»&q=1",
    "mongosh -u admin -p «swordfish» && sqlcmd -U sa -P '«Str0ng!»'",
    "requirepass «foobared123»",
    "비밀번호는 «hunter2»입니다",
    "DB_PASSWORD=«john.doe99»\nROOT_PASSWORD=«p(ss[w0rd]x»",
    "[db]\npassword = «swordfish»\npassword: «blue_sky_42»",
    "| password | «hunter22» |",
    "app:«swordfish»@tcp(db:3306)/shop",
    "Cookie: theme=dark; sessionid=«8f14e45fceea167a5a36dedd4bea2543»",
    "Use «hunter2» as the password for now",
    "비밀번호를 «swordfish»로 변경했고 비밀번호(운영): «abcd1234»",
    "DB 비번: «qwer1234!»",
    "관리자 비밀번호를 «Winter2026!»로 바꿨어",
    "스테이징 패스워드는 «swordfish»야",
    "암호는 '«열려라참깨»' 입니다",
    "비밀번호는 «사과1234»입니다",
    "현관 비밀번호 «482913»",
    "API 키는 «a1b2c3d4e5f6»이고 토큰은 «f6e5d4c3b2a1»이다",
    f"key:\n«{BEGIN}\n{KEY_BODY}\n{END}»\nthanks",
    '{"private_key": "«' + f"{BEGIN}\n{KEY_BODY}\n{END}".replace("\n", "\\n") + '»\\n"}',
    f"«{BEGIN}\n{KEY_BODY}»\nand the paste stopped there",
    "Call «<private>my doctor\non 555</private>» today, «<PRIVATE>or not</PRIVATE>».",
    "a «<private>b <private>c</private> d</private>» e",
    "Mind that «<private>this is never closed\nat all»",
    # Other languages.
    "Passwort: «Vq7!mzR2xk9w», Kennwort für die Datenbank: «sommer24»",
    "Das Passwort lautet «geheim123». Le mot de passe est «soleil99». Mot de passe : «azerty12»",
    "数据库密码：«qwer1234»，请勿外传。密码是«abc12345»，密钥：«a1b2c3d4e5f6»",
    "パスワード: «sakura2026» パスワードは「«himitsu»」です APIキー：«a1b2c3d4e5f6»",
    "Пароль: «zima2026», пароль от базы: «leto2026», токен: «a1b2c3d4e5f6»",
    "contraseña: «verano26»\nSenha do banco: «brasil26»\nİstanbul şifre: «deniz1234»",
    "Nenosiri: «Vq7!mzR2xk9w»",
    # Colour codes, as written by a terminal, in JSON, and after a paste.
    "\x1b[1mpassword\x1b[0m: \x1b[32m«hunter2»\x1b[0m",
    "DB_\x1b[01;31m\x1b[KPASSWORD\x1b[m\x1b[K=«swordfish»",
    "\\u001b[36mapi_key\\u001b[0m=«a1b2c3d4e5» [1mPassword:[0m «hunter2»",
    "«ghp" + "_\x1b[31m" + noise(36) + "»\x1b[0m",
    # Any scheme of authorization.
    f"Authorization: SSWS «{noise(40)}»\nProxy-Authorization: Negotiate «{noise(60)}==»",
    f"-H 'Authorization: SharedKey «acct:{noise(43)}=»'",
    'Authorization: Digest username="bob", response="«6629fae49393a05397450978507c4ef1»"',
    f"Authorization: HMAC-SHA256 SignedHeaders=host, Signature=«{noise(64)}»",
    # Values that resemble a placeholder, a word or code.
    "password: «Wint3r-is-here»\npassword: «enter-sandman-91»",
    "password=«admin» and user=a,password=«kiwi»,host=db and Uid=sa;Pwd=«swordfish»;",
    "password: «root»\npassword: «secret»\nThe password is «admin».",
    'password: «(k;9=Yu,e>dF»\npassword = "«{x7Q!r2Lp»"',
    # Formats in which the position says what a field is.
    "jdbc:oracle:thin:scott/«tiger»@db:1521/orcl and sqlplus -s hr/«welcome1»@xe",
    "db.internal:5432:shop:app:«swordfish»\n*:*:*:postgres:«a\\:b»",
    "machine example.com login bob password «swordfish»",
    "deploy:«Tr0ub4dor»@files.example.com",
    # Commands.
    "echo «swordfish» | sudo -S apt update; printf '%s\\n' '«open sesame»' | ssh h sudo -kS ls",
    'echo "«a1b2c3d4»" | docker login -u bob --password-stdin',
    "echo 'bob:«swordfish»' | sudo chpasswd",
    "sudo -S ls <<< '«swordfish»'; gh auth login --with-token <<<«a1b2c3d4»",
    "kinit bob <<EOF\n«swordfish»\nEOF",
    "echo -n 'admin:«Tr0ub4dor»' | base64",
    "SSHPASS=«swordfish» sshpass -e ssh h; PW=«kiwi» ./run; REDISCLI_AUTH=«hunter22» redis-cli",
    "keytool -storepass «changeit» && tool --db-pass «swordfish» && New-User -Password «swordfish»",
    "mysql \\\n  -u root \\\n  -p«swordfish»; ls",
    "curl 'http://h?a=1&b=2' -u bob:«kiwi» && mysql -e 'select 1;' -p«kiwi»",
    "az login -u bob -p «swordfish» && anytool -u bob -p «Tr0ub4dor»",
    "openssl rsa -passin pass:«swordfish»; zip -P «swordfish» a.zip; ldapsearch -w «swordfish»",
    "smbclient //h/s -U bob%«swordfish»; curl -su bob:«swordfish» h",
    "htpasswd -bc users bob «hunter22»; rabbitmqctl add_user bob «swordfish»",
    "ConvertTo-SecureString '«swordfish»' -AsPlainText",
    # Labels that go on after the word.
    f"Unseal Key 1: «{noise(44)}»\nRecovery Key 2: «{noise(44)}»",
    "[Note] A temporary password is generated for root@localhost: «<kqrs;w=d(7A»",
    "Password shown once, so keep it safe: «Xk9mP2vLq»",
    "Password for the admin user (reset it with `bin/reset -u admin`):\n  «Xk9mP2vLq+a»",
    '{"SecretString": "«swordfish»", "passwordValue": "«kiwi»"} PASSWORD_GRAFANA=«Tr0ub4dor»',
    "ID/PW: tester / «swordfish»\nusername/password: bob/«hunter2»\n아이디/비번: qa / «qwer1234»",
    "## Staging password\n\n«Tr0ub4dor&3»\n\n### Password (production)\n`«hunter22»`",
    "| User | Password |\n|---|---|\n| bob | «hunter22» |\n| eve | `«Winter2026!»` |\n| x | none |",
    "Пароль администратора: «zima2026x»\nUser: bob  Password: «kiwifruit»  Host: db",
    "ALTER USER bob PASSWORD '«kiwi»'; echo «kiwi»|sudo -u root -S ls\n## Password\n«swordfish»",
    "aws ssm put-parameter --name /db/password --value «hunter2»",
    "pass: «Postbox-61», the wifi key is «Heron7741», le mot de passe est «Citr0n-vert»",
    "dump --password=«D0lphin.db» and user=sa;password={«Br@ce;d1»};",
    "The SIM's PIN is «4821», 카드 PIN 번호는 «739104»입니다",
    "net use X: //nas/a /user:bob «hunter22»",
    f"rtmp://in.example.com/live/«{noise(24)}» and «{noise(32, '0123456789abcdef')}-us6»",
    # Values on the lines below their name, in lists and in columns.
    "db:\n  password: >-\n    «swordfish»\n  port: 5432",
    f"api_key: |\r\n  «{noise(40)}\r\n  {noise(12)}»\r\nregion: eu",
    "passphrase: |\n  «correct horse\n  battery staple»\n",
    f'{{"api_keys": ["«{noise(17)}»", "«a1b2c3d4e5»"], "ids": ["{noise(18)}"]}}',
    f"API_KEYS=[«{noise(20)}»,«{noise(21)}»] passwords = [\n  '«hunter22»',\n]",
    f"tokens:\n  - «{noise(24)}»\n  - '«{noise(25)}»'\nnext: 1",
    "TOTP secret: «KRUG K4ZA NFZS A3TP» from bob, 2FA key is `«mfrg gzdf mztw q2lk»`",
    'user,password,host\r\nbob,«hunter22»,db1\r\n"Doe, J","«Winter2026!»",db2\r\nx,,db3',
    "Here, take it:\nid,name,password\n1,bob,«hunter22»\n\nstep,two,build42",
    "postgres://app:«k@ty/Bl4ck7z»@db/app redis://:«k@ty/bl4ck»@cache https://a:«k@t/y7»@h.io/x",
    "https://bob:«kiwi»@example.com/u/eve@example.org/x http://bob:«kiwi»@git/team/repo@main",
    "postgres://app:«kiwi»@db/app?user=eve@corp and https://bob:«kiwi»@cdn/pkg@1.2.3/a.js",
    "client_secret: «blue-fish-v2»\nJWT_SECRET=«blue-fish-v2»\npassword: «blue-fish-v2»",
    # Arguments in lists.
    "check_call(['valkey-cli', '-a', '«swordfish»', 'info'])",
    'execFile("migrate", ["--db-password", "«swordfish»", "--force"])',
    "command:\n  - --requirepass\n  - «swordfish»\n  - --appendonly",
    # A name that is some words or lines away.
    "const key = env.SESSION_SECRET ?? '«amber-lamp-19»';",
    'variable "admin_password" {\n  sensitive = true\n  default = "«hunter22»"\n}',
    'screen.getByPlaceholder("Password").type("«hunter22»")',
    'smtp.login(sender, "«qzpt hxwm kdrv nbls»"); mysqli_connect(host, "root", "«hunter22»")',
    "Which passphrase does the backup use?\nMe: «Cedar.Lake.41»",
    f"kind: Secret\nmetadata:\n  name: mail\n  namespace: web\ndata:\n  url: «{noise(44)}»",
    f"Bearer «{noise(40, '0123456789abcdef')}»",
    "if (password === '«swordfish»') {}",
    "Vault password: «copper meadow violin»",
    "seed phrase: «" + " ".join(["maple", "orbit", "canyon"] * 4) + "»",
    "<name>mail.password</name>\n<value>«swordfish»</value>",
    "I typed the password, probably «hunter22», and 비밀번호는 아마 «qwer1234» 일 거야",
    "The password has stayed, believe it or not, «pebble-creek-31» for years",
    "the archive has password «copperkettles», so unpack it first",
    "It was «Lantern19» for the old password",
    "Disk recovery key: «482910-118274-903311-570264-220981»",
    "my token, if you need it, «3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39»",
    "jwt.sign(claims, '«owl-tin-moss-fig»')",
    "I changed the password. The new one is «Fern-gully8». 비밀번호 보낼게요. «maru_Hill31» 입니다",
    "The password that Ann set for the report server is «fern_gully2»",
    "Bot: I need the vault password.\nUser: sure, «fern_gully2»",
    f"Here is the metrics key:\n\n«{noise(32, '0123456789abcdef')}»",
    f"They issued a token. Here it is:\n«{noise(40, '0123456789abcdef')}»",
    "My app password («qzpt hxwm kdrv nbls») is gone",
    "where '«Fern-gully8»' = config.db_password",
    "비번 «maru_hill2»(개발), 금고 비밀번호 «591837» 넣어 줘",
    "the password is «gooseberry» until Friday, 비밀번호는 «gooseberry»인데 안 돼",
    # However a language writes a literal, and wherever the name stands.
    'Password = @"«Fern\\Gully»"; char password[] = L"«gooseberry»"; password <- "«kiwi»"',
    "relay_pass: '«0pen the gate»'\nJWT_SECRET=\"«cows like warm barns»\"",
    'getenv("DB_PASSWORD", "«gooseberry»") or ${DB_PASSWORD:-«gooseberry»}',
    "Uid=sa;Password=«Fern Gully 8»;Encrypt=true\npassphrase=«barn d00r ajar»",
    "S3_SECRET=«fernGully8» LOCK_PASSWORD=«kiwi» unlock_token=«a1b2c3d4»",
    "GRAPH_AUTH=bob/«gooseberry»",
    'app.env:12:password=«gooseberry»\nMy GPG passphrase is "«ten owls on a barn»"',
    # Any word for signing in, with a value that was made up or is to be typed.
    "The backup is encrypted, so try «quinces2027»",
    "When sudo prompts, enter «blueFish7». The keystore unlocks with «owl-tin-moss-fig».",
    "관리자 화면에서 «haneul_bada7» 입력하세요. 새 비밀번호를 «qwer1234»(으)로 바꿨어",
    # No name at all.
    "then give it «Cr0ssRoadsInn» twice",
    f"try «{noise(40)}» instead\nMAPBOX=«{noise(41)}»\nmail: «mx_{noise(6)}_{noise(42)}»",
    f"https://rpc.example.com/v3/«{noise(32)}» and publish -k «{noise(46).lower()}»",
    f"take «acme_{noise(40, '0123456789abcdef')}» and «ATA" + f"TT{noise(60)}=0A1B2C3D»",
    "When it asks, answer «Otter&Reed7» and wait",
    f"it takes «acme_{noise(36)}», or new Mailer('«{noise(32)}»')",
    # A tag that is left open in a block of code hides no more than that block.
    "```\n«<private>my doctor»\n```\nkept «<private>a</private>» kept «<private>b»",
    "```\n«<private>a</private>»\n```\nx«<private>b</private>»y",
    "note:«<private>my doctor»",
    "the password is «Web3Modal»",
    "«Maple7Syrup» is my password",
    "Remember«<private>my salary»",
    "메모«<private>병원 예약»",
    "```\nthe fence is never closed «<private>a»",
]

ORDINARY = [
    "Web3Modal asks for a password, and S3Client needs the password too",
    "useWeb3React has no password. Neo4jDriver reads the password, says a11yAudit",
    "Fixed in 3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39, see 550e8400-e29b-41d4-a716-446655440000",
    "max_tokens=4096, MAX_TOKEN=100000000 or token_count: 123456, token=4096",
    'password = os.environ["PW"]',
    "def login(token: str, password: SecretStr | None = None, api_key: Optional[str] = None):",
    "connect(user=user, password=password, token=self.token2)",
    "const apiKey = process.env.API_KEY;",
    "password = getpass()",
    "secret: db-credentials-v2, the password is e2e-tested and the token is 512-dimensional",
    "password:\n  minLength: 8\ntoken:\n  ttl: 3600s\nif not password:\n    errors+=1",
    "Users without a password:\n  legacy_user\nPassword:\nuser1@host:~$ ls",
    "Login with Google / OAuth2, login: src/auth2.py, the account is prod / us-east-1",
    "Log in at http://localhost:8080/login2 or login with admin / password",
    'fields = ("password1", "password2"); pick("password", "confirm")',
    "All tests pass: 3f2a9c1d8e7b, and requirepass is unset",
    "docker run --name mongo -p 27017:27017 mongo",
    'dict(DB_PASSWORD=os.environ["PW"]) and API_TOKEN=process.env.TOKEN',
    "--- PASS: TestLogin2 (0.00s), the API key is config/keys2.json",
    "Argon2id is the password hash, and the password is SCRAM-SHA-256 encoded",
    "password = db_password",
    "if password == expected1:",
    "DB_PASSWORD=${DB_PASSWORD} API_KEY=$API_KEY TOKEN=$(cat token.txt)",
    "password: ${{ secrets.DB_PASSWORD }}",
    "API_KEY=<your key> or API_KEY=your-api-key or password=******** or OPENAI_API_KEY=sk-...",
    "GITHUB_TOKEN=ghp" + "_" + "x" * 36,
    "PASSWORD_FILE=/run/secrets/db and PWD=/home/dev/app2",
    "password_min_length = 12, ERROR_WRONG_PASSWORD = 1323",
    "password: SecretStr\ntoken: OAuth2Token\nprivate_key: ed25519.Ed25519PrivateKey",
    '{"NextToken": "a1b2c3d4e5f6", "arn": "arn:aws:secretsmanager:eu:123:secret:db-a1b2c3"}',
    'TOKEN_HEADER = AUTH_TOKEN = "X-Access-Token"',
    "**Password Protection**: a library identified by 'name'",
    '{"password": "Enter your password", "token": "identifier", "key": "a1b2c3d4e5f6g7h8"}',
    'eos_token = "</s>"',
    "postgres://user:password@localhost/db, postgres://app:${PW}@db, ssh://git@host:22/repo",
    "http://localhost:8080/users/@me and https://registry.example.com:443/@scope/pkg",
    "Authorization: Bearer $TOKEN, or Bearer <token>. Bearer authentication is Basic knowledge.",
    "docker run -p 8080:80 mysql && mysql -u root -p shop",
    "docker login --password-stdin",
    "The password is required. The password is wrong. The password is stored in 1Password.",
    "The password is 12 characters long and the password is argon2id-hashed.",
    "The token is valid for 3600s. The secret is to practise. The key is consistency.",
    "Reset the password to continue; tests pass 100% and pass 2nd review.",
    "sk-learn-compatible-estimator-wrapper and task-a1b2c3d4e5f6g7h8i9j0k1",
    f"A key file starts with `{BEGIN}` and ends with `{END}`.",
    "Wrap it in `<private>` tags to keep it out.",
    "비밀번호는 bcrypt로 해시하고, 비밀번호는 12자 이상이어야 한다",
    "비밀번호는 1Password에 있고 토큰은 3600초 뒤에 만료된다",
    "비밀번호는 DB_PASSWORD 환경 변수에서 읽는다. 암호화는 AES-256-GCM, 캐시 키는 user:1234",
    "See [password reset](docs/reset_v2.md), [the token guide](v2/tokens) and password reset_v2.md",
    "mutation Login($password: String!, $token: ID!) { login(password: Passphrase!) }",
    "password: String!\npassword: Uint8Array\nsecret: bytes32",
    'token: "cl100k_base", token = "gpt-4o-mini", token: fontSize200',
    "The design token is color-primary-500, the token is spacing.x2 and the secret is step-2",
    "API_KEY=test_key or PASSWORD=put-password-here or SECRET=your_s3_secret",
    '{"password": "Passwort", "password_hint": "Mindestens 8 Zeichen", "password": "密码"}',
    "密码是必填项，密码：至少8位。Das Passwort ist falsch. La contraseña es incorrecta.",
    "password: \x1b[31mrequired\x1b[0m",
    "Authorization: see RFC7235, Authorization: requires admin-role-2",
    "Fixed the password reset in commit: 3f2a9c1d8e7b. Password reset tests: TestReset2",
    "password authentication failed for user: app1",
    f'secretName: db-v2, token_id: {noise(24)}, password_hash = "{noise(30)}"',
    "## Password hashing\n\nargon2id\n\n## Password reset\n\ndocs/reset2.md",
    "echo hello | sudo tee /etc/motd; echo $PW | sudo -S ls; echo y | grep passwd",
    "docker run -u 1000 -p 8080:80 nginx:1.25@sha256:9f86d081; psql -U bob -p 5432",
    "mkdir -p build2 && unzip -p a.zip && mysql -P 3306 -p; zip -r a.zip . && sqlplus / as sysdba",
    "find . -name mysql -print\npassword:\n  - item1\nexistingSecret: postgres-auth-v1",
    'docker build --secret id=npmrc2 . and f"Uid={user};Pwd={secret_2};"',
    "main.go:5432:12: undefined, 2001:5432:ab:cd:ef:1:2:3, LED_PIN = 13, PASS=12 FAIL=0",
    "Clone git@host:<private>/repo.git into /srv/<private>/app and my-<private>-notes, then build",
    "The API token is read-write-v3 scoped\nsecret: shop-secrets-v2\nsecret: 'shop-secrets-v2'",
    "Größe: 2560x1440@75Hz\nAudio: 24bit@96kHz",
    "password: |\n  ${DB_PASSWORD}\ntoken: >\n  Used for 2 calls\npassword: >\n  Enter a password",
    "db:\n  password: |\n  port: 5432",
    'tokens = ["hello", "utf8", "word123"], secrets: [db-login-2, API_KEY], api_keys = [key_1]',
    f'keys: ["{noise(20)}"], max_tokens: [4096], passwords: [first, second]',
    "The secret is that they have been here\nname,password\nbob,required",
    "https://example.com/a/eve@example.org/b?cc=bob@example.org",
    "--- PASS: TestToken2Way (0.01s)\ndb_password: !secret db\napi_key: !vault |",
    "grep -oP 'API_PASSWORD=\\K\\S+' app.env; sed -n 's/^TOKEN=.*//p' app.env",
    "run(['docker', 'ps', '-a', 'web2024']); args: ['--password-file', 'keys/db2.txt']",
    "Upgrade to React@18, see Issue#1204, Sheet1!A1, Outer$Inner2 and Object@1b6d3586",
    "The password form breaks in Safari17. The password is never sent over http.",
    "Added password hashing\n- a3b2c4d5\n- 3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d",
    "ssh deploy@web-01.example.com, then log in to postgres:16-alpine",
    f"the session id is {noise(40)}, cursor: {noise(41)}, https://example.com/d/{noise(42)}/edit",
    f"SITE_KEY={noise(40)} env_01{noise(22)} {noise(43)}.png _ZN3net6Socket4sendEPKvmRKNSt3mapIiEE",
    f"-----BEGIN CERTIFICATE-----\n{noise(64)}\n{noise(63)}\n-----END CERTIFICATE-----",
    f"photo.txt holds\n{noise(76)}\n{noise(75)}\n",
    f"{BEGIN}\n(your key)\n{END}",
    "The password dialog hangs with Firefox128. See the password requirements, then log in.",
    "Send the password reset mail to tenant-204. The password for replica-02 is in the vault.",
    "hint.password = 'Use at least 2 signs'; password_checks = ['org.shop.Pbkdf2Check']",
    f'toolu_{noise(24)} and new PublicKey("{noise(44)}"), 100% PASS | 972/1018ms',
    "git config user.signingkey 9C41D07AB3E85F26; the signing key 9C41D07AB3E85F26 expired",
    "password: {{ randAlphaNum 24 | b64enc }}\nsecret: <%= creds.dig(:db2027) %>",
    "See User#12-14 first",
    "acme-core#1829 has the password change",
    "rerun with --random-seed=918273645091827364509182736450",
    "The password prompt fails with LibreSSL4, and the password form after the Gitea22 upgrade",
    "비밀번호 메일이 Outlook365에서 막혀요.",
    "비밀번호 검증은 Rails8 기본값이에요.",
    "password = user_input\npassword: CharField\npassword: 'TODO'\npassword: 'is too short'",
    f"Token contract: 0x{noise(40, '0123456789abcdef')}",
    f"The token bug: bisect gives {noise(40, '0123456789abcdef')}",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
@pytest.mark.parametrize("frame", ["{}", "use {} here.", "키는{}입니다", '"a\\n{}"', "X='{}'"])
def test_provider_tokens_are_masked_wherever_they_stand(token, frame):
    assert redact(frame.format(token)) == (frame.format(MASK), 1)


@pytest.mark.parametrize("marked", SECRETS, ids=lambda text: text[:30])
def test_only_the_secret_is_masked(marked):
    pieces = marked.replace("»", "«").split("«")
    expected = MASK.join(pieces[::2])
    assert redact("".join(pieces)) == (expected, marked.count("«"))
    assert redact(expected) == (expected, 0)


@pytest.mark.parametrize("text", ORDINARY, ids=lambda text: text[:30])
def test_ordinary_text_is_untouched(text):
    assert redact(text) == (text, 0)


def test_vault_values_are_masked_as_typed_and_as_escaped():
    known = ['bl"ue/fish 7\n', "postgres"]
    text = 'postgres: bl"ue/fish 7, bl%22ue%2Ffish%207, bl\\"ue/fish 7'
    assert redact(text, known) == (f"postgres: {MASK}, {MASK}, {MASK}", 3)


@pytest.mark.parametrize(
    ("value", "spelled"),
    [
        ("blue@fish!7", "blue%40fish!7"),  # JavaScript's encodeURIComponent
        ("blue/fish 7", "blue%2ffish+7"),  # A form
        ("blue/fish&7", r"blue\/fish\u00267"),  # JSON from PHP and Go
        ("blue$fish!7", r"blue\$fish\!7"),
        ("blue'fish7", r"blue'\''fish7"),
        ("blue'fish7", "blue''fish7"),
        ("blue&fish7", "blue&amp;fish7"),
        ("blue\\fish7", "blue\\\\fish7"),
        ("blue7\nfish8", "blue7\r\nfish8"),
        ("파란-물고기", r"\uD30C\uB780-%EB%AC%BC고기"),
    ],
)
def test_a_vault_value_is_masked_whichever_of_its_characters_are_escaped(value, spelled):
    assert mask_known(f"<{spelled}> <{value}>", [value]) == (f"<{MASK}> <{MASK}>", 2)
    assert mask_known("blue fish 7, blue-fish7, 파란 물고기", [value])[1] == 0


def test_a_vault_value_is_masked_across_colour_codes():
    assert mask_known("a blue\x1b[1m-fish b", ["blue-fish"]) == (f"a {MASK} b", 1)


@pytest.mark.parametrize(
    ("output", "plain"),
    [
        ("\x1b[1;31merror\x1b[0m:\x1b(B \x1b[38;2;1;2;3mno\x9bm\x1b[?25h", "error: no"),
        ("\x1b]0;title\x07see \x1b]8;;http://a\x1b\\the docs\x1b]8;;\x1b\\", "see the docs"),
        ("\x1b]0;never closed\nnext\x1b[3", "\nnext"),
        ("10%\r50%\r\x1b[Kdone\r\nnext\r\n", "done\nnext\n"),
        ("password=hunter2\rok", "ok"),
        ("working\x1b[1G\x1b[0Kfailed", "failed"),
        ("\b10%\b\b\b99%", "99%"),
        ("a[0m]\t한글 \\x1b[0m\n\n", "a[0m]\t한글 \\x1b[0m\n\n"),
    ],
)
def test_terminal_output_becomes_plain_text(output, plain):
    assert strip_escapes(output) == plain


@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", ["\x1b]", "\x1b[1;", "a\r", "a\b\b", "\x1b "])
def test_stripping_does_not_blow_up(unit):
    assert not {"\x1b", "\r", "\b"} & set(strip_escapes(unit * 200_000))


def test_overlapping_values_leave_no_part_behind():
    assert redact("x abc123-def456-ghi y", ["abc123-def456", "def456-ghi"]) == (f"x {MASK} y", 1)


def test_mask_known_leaves_other_secrets_alone():
    assert mask_known("pw: qwer1234 blue-fish", ["blue-fish"]) == (f"pw: qwer1234 {MASK}", 1)


def test_short_values_and_plain_words_are_not_worth_masking():
    assert not any(
        map(worth_masking, ["", "a1!", "5432", "postgres", "Production", "데이터베이스"])
    )
    assert all(map(worth_masking, ["hunter2", "48291377", "qWeRtYuI", "correcthorsebattery"]))


FRAGMENTS = [*TOKENS[:5], BEGIN, END, MASK, "password", "token", "비밀번호는", "=", ": ", " is "]
FRAGMENTS += [" ", "\n", '"', "'", "`", "hunter2", "://", ":", "@", "<private>", "</private>", "("]
FRAGMENTS += ["\x1b[0m", "\x1b", "echo ", " | sudo -S", "mysql -p", "ID/PW", " / ", "## ", "密码"]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=14).map("".join)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(TEXTS, TEXTS)
def test_masking_is_idempotent_and_leaves_no_vault_value(before, after):
    known = ["blue-fish-7", "DACTED]"]
    masked, count = redact(before + known[0] + after, known)
    assert count >= 1
    assert known[0] not in masked
    assert redact(masked, known) == (masked, 0)


@pytest.mark.timeout(60)  # Quadratic time would take many minutes.
@pytest.mark.parametrize(
    "unit",
    [
        *("pass=(", "eyJ", "sk-", "://a:", BEGIN, "curl ", 'token="a ', "<private ", "bearer a"),
        *(
            "login a/",
            "a,password\n",
            'a,password\n"x,y",b\n',
            "pw: |\n ",
            "tokens:\n- ",
            "tokens=[",
            "://a:b@c/",
            "```\n<private>\n```\n",
            "pw:\n",
            "\x1b[1m",
            "echo a|",
            "sudo -S <<",
            "authorization:",
            "|pw|\n|---|\n",
            "token a1b2c3 ",
            "Ab1!",
            " Ab1",
            "=aB3xQ",
            "admin otter-lake-",
            "key?\n",
            ";password=a b",
            "pw abcd ",
        ),
    ],
)
def test_repeated_openings_do_not_blow_up(unit):
    text = unit * (100_000 // len(unit))
    masked, _ = redact(text)
    assert redact(masked) == (masked, 0)
