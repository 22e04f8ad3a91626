"""Passwords that only their place gives away: in a quoted command, or as a lone word after a label.

The words after a tool's name are read with the shell's own scanner, so quotes and escapes count as they would there.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    Span = tuple[int, int]


# Tools, the words that must come first, and where the password is. A flag alone takes it as its value.
#   -p+    only attached to the flag          -u:    after that sign in the value, as in user:password
#   auth   the word after this one            -b$    the last word, when this one is there
#   /      after the sign in user/password
_TABLE = (
    ("mysql mysqldump mysqlimport mysqlshow mysqlcheck mysqlpump mysqlbinlog mysqlsh mysqlslap", "", "-p+"),
    ("mariadb mariadb-dump 7z 7za 7zz rar unrar", "", "-p+"),
    ("mysqladmin mariadb-admin", "", "-p+ password"),
    ("curl", "", "-u: --user: -U: --proxy-user: -E: --cert: --pass --tlspassword --oauth2-bearer"),
    ("wget", "", "--http-password --ftp-password --proxy-password"),
    ("http https xh", "", "-a: --auth:"),
    ("ab", "", "-A: -P:"),
    ("lftp", "", "-u,"),
    ("smbclient rpcclient smbget", "", "-U% --user%"),
    ("sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell", "", "-p"),
    ("rabbitmqadmin ncftp ncftpget ncftpput rdesktop beeline", "", "-p"),
    ("docker podman nerdctl buildah skopeo helm oras crane az oc cf", "login", "-p"),
    ("skopeo podman buildah", "", "--creds: --src-creds: --dest-creds:"),
    ("redis-cli valkey-cli keydb-cli redis-benchmark", "", "-a --pass auth"),
    ("redis-server valkey-server", "", "--requirepass --masterauth"),
    ("sqlcmd bcp osql isql ipmitool mosquitto_pub mosquitto_sub zip unzip", "", "-P"),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami", "", "-w"),
    ("ldappasswd", "", "-w -s -a"),
    ("snmpwalk snmpget snmpset", "", "-A -X"),
    ("openssl", "", "-k -pass: -passin: -passout: -password:"),
    ("keytool jarsigner", "", "-storepass -keypass -srcstorepass -deststorepass -srckeypass -destkeypass"),
    ("influx", "", "-password --token"),
    ("clickhouse-client clickhouse svn kubectl helm psql wget", "", "--password"),
    ("etcdctl", "", "--user:"),
    ("ssh-keygen", "", "-N -P"),
    ("gpg gpg2", "", "--passphrase"),
    ("twine", "upload", "-p"),
    ("security", "add-generic-password add-internet-password", "-w"),
    ("security", "create-keychain unlock-keychain", "-p"),
    ("useradd usermod", "", "-p"),
    ("xfreerdp", "", "/p:+"),
    ("htpasswd", "", "-b$"),
    ("rabbitmqctl", "", "add_user$ change_password$ authenticate_user$"),
    ("aws", "configure", "aws_secret_access_key aws_session_token"),
    ("sqlplus expdp impdp rman", "", "/"),
)
# A quoted command often runs on into a sentence, or into another command.
_PROSE = (
    "and then or but is was to for with in on the a an as if when flag option prompts asks takes needs means"
)
_OTHERS = "mkdir ssh scp cp docker git find ls ps tar make npm pytest python"
_STANDS_FOR_ONE = (
    r"(?i)[<{%].*[>}%]|%s|\$\{.*\}|\[[a-z_ ]*\]|[*x.…•]*|-|\d+:\d+|pass(?:word|wd)?|pwd?|(?:your|my)[_-]?pass\w*"
    r"|(?-i:\$[A-Z_][A-Z\d_]*)"
)
_WINDOW = 2000
_VALUE = r"""('[^'\n]{1,200}+'|"[^"\n]{1,200}+"|[^\s'"`;|&<>()\\]{1,200}+)"""
# What means a password with any tool: the lower-case text that must be present, and the pattern.
_ANYWHERE = (
    ("--", rf"--(?:[a-z]{{1,20}}-){{0,3}}pass(?:word|wd|phrase)={_VALUE}"),
    ("password=", rf"(?:PASSWORD|-D[\w.]{{0,40}}password|;Password|from-literal=password)={_VALUE}"),
    ("_pwd=", rf"MYSQL_PWD={_VALUE}"),
    ("sshpass=", rf"SSHPASS={_VALUE}"),
    ("_auth=", rf"REDISCLI_AUTH={_VALUE}"),
    ("identified ", r"(?i)identified (?:with \w{1,40} )?by ('[^'\n]{1,200}+')"),
    ("password '", r"(?i)\b(?:user|role) \S{1,80}+ (?:\w{1,20} ){0,4}password ('[^'\n]{1,200}+')"),
    ("echo ", rf"echo (?:-n )?{_VALUE} ?\| ?(?:sudo -S|(?:sudo )?chpasswd|[^|\n]{{0,200}}--password-stdin)"),
)


class _Word:
    """A word as it is written, quotes and all."""

    def __init__(self, start: int, raw: str) -> None:
        self.start = start
        self.raw = raw


def _quoted_command(text: str, start: int, after: int) -> str:
    """The rest of the line after a tool's name, or of the quotation in which the name stands."""
    rest = re.split(r"(?<!\\)\n", text[after : after + _WINDOW], maxsplit=1)[0]
    opened = ""
    for mark in re.findall(
        r"""(?<!\\)[`"“”]|(?<!\w)'|'(?!\w)""", text[max(0, start - 300) : start].rpartition("\n")[2]
    ):
        opened = opened[:-1] if opened[-1:] == mark else opened + mark.replace("“", "”")
    end = re.search(rf"(?<![\\ ]){opened[-1]}(?![\w{opened[-1]}])", rest) if opened else None
    return rest[: end.start()] if end else rest


def _words(command: str) -> Iterator[_Word]:
    from sia.base.shell_parser import word_end

    at, previous = 0, ""
    for _ in range(60):
        at += len(blanks[0]) if (blanks := re.compile(r"(?:[ \t]|\\\r?\n)+").match(command, at)) else 0
        end = word_end(command, at)
        # An unquoted `&` or `(` in the middle of a password is more likely than a command with no space around it.
        if end > at and (more := re.compile(r"[&;|(<>)]\w\S*").match(command, end)):
            end = more.end()
        raw = command[at:end]
        if not raw or (not previous.startswith("-") and raw in f"and then {_OTHERS}".split()):
            return
        yield _Word(at, raw)
        at, previous = end, raw


def _span(start: int, raw: str) -> Iterator[Span]:
    """The password in a value, without its quotes or the punctuation of the sentence around it."""
    value = raw.rstrip(".,:") if raw[-1:] in ".,:" else raw
    lead = len(value) - len(value.lstrip("\\'\""))
    inner = value[lead:].rstrip("\\'\"`”")
    is_computed = not value.startswith("'") and re.fullmatch(r"\$\w+|\$\(.*|`.*|\$\{.*", inner)
    if inner and not is_computed and not re.fullmatch(_STANDS_FOR_ONE, inner.removeprefix("[REDACTED]")):
        yield start + lead, start + lead + len(inner)


def _value(flag: str, word: _Word, following: _Word | None, is_attached: bool) -> _Word | None:
    """The value that this word gives to the flag, if it is the flag."""
    raw = word.raw.lstrip("'\"")
    is_short = len(flag) == 2 and flag[0] == "-"
    # Only curl's switches are known well enough to be read in a cluster, as in -su.
    cluster = re.match(r"-[sSLkfviIG]{1,6}u", raw) if flag == "-u" else None
    given = cluster[0] if cluster else flag
    if raw == given or (flag.isalpha() and raw.lower() == flag):
        is_value = following and following.raw[0] != "-" and following.raw.rstrip(".,") not in _PROSE.split()
        return following if is_value and not is_attached else None
    given += "" if is_short or is_attached else "="
    skipped = len(word.raw) - len(raw) + len(given)
    return _Word(word.start + skipped, word.raw[skipped:]) if raw.startswith(given) else None


def _at(place: str, words: list[_Word]) -> Iterator[Span]:
    flag, sign = (place[:-1], place[-1]) if place[-1] in "+:,%$/" else (place, "")
    if sign == "$":
        is_there = any(each.raw == flag or re.fullmatch(r"-\w*b\w*", each.raw) for each in words)
        operands = [each for each in words if each.raw[0] != "-"]
        yield from _span(words[-1].start, words[-1].raw) if is_there and operands[1:] else ()
        return
    for word, following in zip(words, [*words[1:], None], strict=True):
        if sign == "/":
            login = re.match(r"""['"]?\w+/([^/@]+)(?:@|$)""", word.raw)
            yield from _span(word.start + login.start(1), login[1]) if login else ()
        elif value := _value(flag, word, following, sign == "+"):
            before, found, after = value.raw.partition(sign) if sign not in "+" else ("", "", value.raw)
            if before.strip("'\"") not in ("env", "file", "fd"):
                yield from _span(value.start + len(before + found), after)


def _arguments(command: str, name: str, first: str) -> list[_Word]:
    """The tool's own words, or none if this is not the use of it that takes a password."""
    if first and set(first.split()).isdisjoint(command.split(None, 6)[:6]):
        return []
    words = list(_words(command))
    if name == "sshpass":  # what follows is another command, with a -p of its own
        return words[: next((at + 2 for at, each in enumerate(words) if each.raw == "-p"), 2)]
    return words


def _of_tool(text: str, lower: str, name: str, first: str, places: str, depth: int = 2) -> Iterator[Span]:
    # Most mentions of a tool have none of these after them, and so need no scanner.
    signs = {"-" if each[0] == "-" else each.rstrip("+$") for each in places.split()}
    after = 0
    while (start := lower.find(name + " ", after)) >= 0:
        after = start + len(name)
        after += 4 * text.startswith(".exe", after)
        before = text[start - 1 : start]
        is_word = not (before.isascii() and before.isalnum()) or text[start - 2 : start] == "\\n"
        if not is_word or not any(map(lower[after : after + _WINDOW].__contains__, signs)):
            continue
        words = _arguments(_quoted_command(text, start, after), name, first)
        for place in places.split() if words else ():
            yield from ((after + low, after + high) for low, high in _at(place, words))
        # These words are not read again, but for one that quotes a command of its own.
        for word in (each for each in words[:-1] if depth and " " in each.raw):
            at = after + word.start
            inner = _of_tool(word.raw, lower[at : at + len(word.raw)], name, first, places, depth - 1)
            yield from ((at + low, at + high) for low, high in inner)
        after += words[-1].start if words else 0


def spans(text: str) -> list[Span]:
    """Where each password starts and ends."""
    # A list of arguments is read as the command. Each replacement keeps every position.
    spaced = text.replace('", "', "    ").replace("', '", "    ").replace('","', "   ").replace("\t", " ")
    lower = spaced.replace("\u0130", "I").lower().replace(".exe ", "     ")
    found = [
        span
        for names, first, places in _TABLE
        for name in names.split()
        if name + " " in lower
        for span in _of_tool(spaced, lower, name, first, places)
    ]
    for needed, pattern in _ANYWHERE:
        for match in re.finditer(pattern, text) if needed in lower else ():
            is_code = text.startswith("(", match.end()) or re.fullmatch(r"[\w.]+\[|\$|\{.*", match[1])
            found += () if is_code else _span(match.start(1), match[1])
    return found


_WHOSE = "for|of|to|für|zum?|zur|de|du|del|para|pour|per|d[oa]|voor|van|от|для|к"
_AFTER_LABEL = (
    rf"""(?i)(?:si)?+(?P<key>\\?["'])?+[*_\]]{{0,3}}+(?: (?:{_WHOSE})(?: [\w'’.-]{{1,30}}+){{1,3}}+)?+"""
    r"""[ \t\xa0\u202f]{0,16}+(?P<sign>[:：＝]|=>?+)[*_]{0,2}+[ \t\xa0\u3000]{0,16}+"""
    r"""(?P<quote>(?:\\?["']|[`“„«‘「『])[ \xa0]?+)?+(?P<word>[^\W\d_\u2e80-\uffff]{3,64}+)"""
    r"""(?=\*{0,2}+[ \t\xa0]{0,16}+(?:$|[\r\n”»)}|，。；、！」』）]|\\[nr"]|[,;]|(?<= )\#|[.!](?![\w.])|["'`’“](?!\w))"""
    r"""|[\u2e80-\uffff])"""
)
# Types, values and statements of code, and what is said about a password.
_NOT_ONE = """
    str string bytes int integer bool boolean text char varchar any unknown object optional never void number
    none null nil undefined true false yes return raise pass break continue await else self this value input hash
    required mandatory missing empty blank unset set hidden masked hashed encrypted invalid valid incorrect correct
    wrong weak strong expired changed unchanged updated reset same default disabled enabled off auto always
    generated random prompt ask sorry error failed passed skipped done todo tbd bcrypt scrypt plaintext
    erforderlich pflichtfeld falsch ungültig leer fehlt keins keines nein unbekannt geändert abgelaufen
    requis obligatoire invalide vide aucun oui non obligatorio obligatoria requerido requerida opcional incorrecta
    incorrecto inválida vacía ninguna obrigatória obrigatório incorreta obbligatoria errata verplicht wymagane
    обязательно обязателен обязательный неверный неверен пусто пустой нет скрыт изменён изменен требуется
"""
_NAME_IN_CODE = r".+(?:Pass(?:word)?|Pwd|Hash|Str|String|Bytes|Field|Type|Input|Value|Schema)|pass[A-Z].*"
# A condition, or an open list of parameters or fields in which no string has begun.
_IN_CODE = r"""^\s*(?:if|elif|while|case) (?:not |.* (?:and|or|==|!=|in) (?:not )?)?[\w.]*$|(?:\w\(|\{)[^(){}"'`]*$"""


def lone_word(text: str, start: int, end: int) -> re.Match[str] | None:
    """What follows the label between these positions, if its group `word` is a password."""
    match = re.compile(_AFTER_LABEL).match(text, end)
    if not match or match["word"].lower() in (text[start:end].lower(), *_NOT_ONE.split()):
        return None
    if match["quote"]:
        return match
    before = text[max(0, start - 200) : start].rpartition("\n")[2]
    is_field = re.fullmatch(r"\s+[\w ]*", before) and re.compile(r"[,;]\r?(?:\n|$)").match(text, match.end())
    is_variable = match["key"] or match["sign"][0] == "=" or re.fullmatch(_NAME_IN_CODE, match["word"])
    return None if is_field or is_variable or re.search(_IN_CODE, before) else match
