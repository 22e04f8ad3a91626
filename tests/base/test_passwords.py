import time

import pytest

from sia.base.redaction import redact

COMMANDS = [
    "mysql -uroot -p{} shop",
    "Run `mysql -uroot -p{}`, then `mkdir -p x`.",
    'Don\'t use "mysqldump -p{}" or "ls".',
    "It's in mysql -h db -p'{}'.",
    "docker exec db sh -c \"mysql -u git -p{} -e 'select 1'\"",
    "C:\\bin\\mysql.exe -p{}",
    '["mysql", "-uroot", "-p{}"]',
    "mysqladmin -u root password {}",
    "curl -u bob:{} https://example.com",
    'curl -sSu "bob:{}" https://example.com',
    "(curl -H 'A: b c' --user=bob:{})",
    '{{"command": "curl -u \\"bob:{}\\" x"}}',
    "sshpass -p {} ssh -p 22 host",
    "docker login -u bob -p {} registry",
    "echo {} | docker login --password-stdin",
    "redis-cli -p 6379 -a {} ping",
    "mongosh -u a -p {}",
    "sqlcmd -S db -U sa -P {}",
    "smbclient //a/b -U bob%{}",
    "openssl pkcs12 -passin pass:{} -in a.p12",
    "keytool -list -storepass {}",
    "htpasswd -bc users bob {}",
    "unzip -P {} a.zip",
    "7z x -p{} a.7z",
    "sqlplus scott/{}@orcl",
    "PGPASSWORD={} psql -p 5432",
    "anything --db-password={}",
    "CREATE USER a IDENTIFIED BY '{}';",
    "用mysql -p{} 登录",
]
LABELS = [
    "Passwort: {}",
    "Das Datenbankpasswort lautet {}.",
    "Das Kennwort für die Datenbank ist „{}“",
    "DB_PASSWORT={}",
    "Mot de passe : {}",
    "le mot de passe est « {} »",
    "La contraseña es {}",
    '"senha": "{}"',
    "hasło do bazy: {}",
    "Пароль от базы: {}",
    "şifresi: {}",
    "数据库密码是{}，不要泄露",
    "密码：{}",
    "パスワードは{}です",
    "비밀번호: {}",
    "**Password:** `{}`",
    "user bob, password {}",
]
INNOCENT = [
    "mkdir -p x && ssh -p 22 host && docker run -p 80:80 nginx",
    "docker run --name mysql -p3306:3306 -u 1000:1000 mysql",
    "mysql -u root -p shop",
    'mysql -P3306 -p"$MYSQL_PWD" -p$PW -p$(cat pw) -p<password>',
    "Start mysql and then find . -print",
    "`mysql` is slow; try `cp -pr a b`",
    "curl -u bob https://example.com:8080/a",
    'curl -u "$USER:$TOKEN" -u user:password x',
    "sshpass -f file ssh -p 22 host",
    "sshpass -p is insecure",
    "psql -p 5432 -U app",
    "redis-cli -p 6379 ping",
    "openssl rsa -passin env:PW -in a.pem",
    "docker login --password-stdin -u bob",
    'POSTGRES_PASSWORD=${DB_PASSWORD} PASSWORD=os.getenv("A")',
    "Passwort: erforderlich",
    "Das Passwort ist mindestens 12 Zeichen lang, gehasht mit Argon2id.",
    "Das Passwort ist SHA256-gehasht",
    "senha = ler_senha2(arquivo)",
    "Password rules: docs/auth2.md",
    "密码：必填",
    "password: must be at least 8 characters",
    "password: str",
    "connect(password=password, pwd=given)",
    "def login(name: str, password: Credential):",
    "{ user, password: hashed }",
    '"password": given,',
    "if not password: abort",
    "Password rules: strict",
    "--- PASS: TestPassword12 (0.00s)",
]


@pytest.mark.parametrize("password", ["S3cret" + "Pw", "letmein", "a$$b!9"])
def test_a_password_in_a_command_is_taken_out_and_nothing_else(password):
    assert [redact(each.format(password)) for each in COMMANDS] == [
        each.format("[REDACTED]") for each in COMMANDS
    ]


def test_quotes_and_continued_lines_are_read_as_a_shell_would():
    assert redact("mysql -u a \\\n  -p'two words; more' shop") == "mysql -u a \\\n  -p'[REDACTED]' shop"


@pytest.mark.parametrize("password", ["S3cret" + "Pw", "SuperGeheim" + "123", "8472" + "9301"])
def test_a_password_after_a_label_in_any_language(password):
    assert [redact(each.format(password)) for each in LABELS] == [
        each.format("[REDACTED]") for each in LABELS
    ]


@pytest.mark.parametrize(
    "label", ["Passwort: ", "password: ", "contraseña: ", "пароль: ", "密码：", "mot de passe : "]
)
def test_a_word_that_stands_alone_after_a_label(label):
    for form in ("@{}", "Use @{}, then log in", "@{}.\nNext", 'said "@{}" twice', "@'{}' for now", "(@{})"):
        text = form.replace("@", label)
        assert redact(text.format("tiger")) == text.format("[REDACTED]")
        assert redact(text.format("tiger"), narrowly=True) == text.format("tiger")


def test_innocent_and_redacted_text_stays_whole():
    texts = [*INNOCENT, *(each.format("[REDACTED]") for each in COMMANDS + LABELS)]
    assert [redact(each) for each in texts] == texts


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", ["mysql -p", "curl -u ", 'mysql "-a ', "docker -p ", "senha ", "echo a|", "pw:"]
)
def test_a_long_text_takes_little_time(unit):
    started = time.process_time()
    redact(unit * (100_000 // len(unit)))
    assert time.process_time() - started < 3


def test_no_way_into_the_store_keeps_a_password(solo):
    password = "S3cret" + "Pw"
    said = f"Log in with `mysql -uroot -p{password}` or curl -u bob:{password} x. Passwort: {password}"
    solo.sia("note", "add", "--kind", "lesson", "--title", said, "--text", said)
    solo.sia("record", "--outcome", "pass", "--signal", "review", "--context", said, "--severity", "low")
    rule = solo.sia("rule", "learn", "--text", said, "--user-quote", said)["id"]
    solo.sia("rule", "sync")
    solo.sia("rule", "retire", "--id", rule, "--reason", said)
    solo.git("add", "-A")
    staged = solo.git("diff", "--cached").lower()
    assert "[redacted]" in staged and password.lower() not in staged
