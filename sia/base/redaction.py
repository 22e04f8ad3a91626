"""Finding secrets in text, and taking them out.

Every pattern starts at a literal or a word boundary and never backtracks over a long run, so time is linear.
"""

from __future__ import annotations

import re
from itertools import takewhile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

REDACTED = "[REDACTED]"

# Kind, lower-case literals of which one must be present, pattern.
_TOKENS = (
    ("aws-key", ("akia", "asia"), r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("github-token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{20,}+"),
    ("github-token", ("github_pat_",), r"github_pat_\w{30,}+"),
    ("gitlab-token", ("glpat-", "glrt-", "gldt-"), r"gl(?:pat|rt|dt)-[\w-]{20,}+"),
    ("slack-token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}+"),
    ("slack-webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/[A-Za-z0-9/]{24,}+"),
    ("model-api-key", ("sk-",), r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}+|sk-[A-Za-z0-9]{20,}+"),
    ("model-api-key", ("gsk_", "xai-", "pplx-"), r"(?:gsk_|xai-|pplx-)[A-Za-z0-9]{40,}+"),
    ("stripe-key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+"),
    ("google-key", ("aiza", "ya29.", "gocspx-"), r"AIza[\w-]{35,}+|(?:ya29\.|GOCSPX-)[\w-]{24,}+"),
    ("npm-token", ("npm_",), r"npm_[A-Za-z0-9]{36,}+"),
    ("pypi-token", ("pypi-age",), r"pypi-AgE[\w-]{40,}+"),
    ("huggingface-token", ("hf_",), r"hf_[A-Za-z0-9]{30,}+"),
    ("sendgrid-key", ("sg.",), r"SG\.[\w-]{20,24}+\.[\w-]{40,}+"),
    ("digitalocean-token", ("_v1_",), r"do[opr]_v1_[a-f0-9]{64}"),
    ("shopify-token", ("shpat_", "shpss_"), r"shp(?:at|ss)_[a-fA-F0-9]{32}"),
    ("docker-token", ("dckr_pat_",), r"dckr_pat_[\w-]{24,}+"),
    ("vault-token", ("hvs.",), r"hvs\.[\w-]{24,}+"),
    ("jwt", ("eyj",), r"(?<!-)eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"),
)
_LITERALS = tuple(literal for _, literals, _ in _TOKENS for literal in literals)
# A token may follow the `\n` of an escaped string, but not any other letter.
_TOKEN_START = r"(?:(?<![A-Za-z0-9_])|(?<=\\[nrt]))"

_KEY_BEGIN = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_END = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BODY = r"(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info):[^\n\\]*+))++"
_URL_PASSWORD = r"://[^\s/:@\"'<>]{0,200}+:((?:[^\s/@\"'<>]{1,200}+@){1,4})"
_AUTHORIZATION = (
    r"(?i:authorization[\"']?+\]?+[ \t]{0,8}+[:=][ \t]{0,8}+[\"']?+(?:(?:bearer|basic|token|apikey) ++)?+"
    r"|\bbearer ++)([\w.~+/=-]{8,}+)"
)
_NAMES = ("passw", "passphrase", "pwd", "_pass", "secret", "token", "key", "credential")
_NAME = (
    r"(?=[_ACEMPSTacempst])(?i:(pass(?:word|wd|phrase)|_pwd|_pass)|secret(?:[_-]?key(?:_base)?)?|token|credentials?"
    r"|(?:api|access|private|account|signing|encryption|auth|master)[_ -]?key)"
)
_VALUE = r"""(?:\\?"([^"\\\n]{1,4096}+)\\?"|'([^'\n]{1,4096}+)'|([^\s"'`,;&\\<>()\[\]{}]++))"""
_ASSIGNMENT = (
    rf"""{_NAME}(?:\\?["'])?+\]?+(?:: ?str)?[ \t]{{0,16}}+(?::=|=>|[:=](?![:=]))[ \t]{{0,16}}+{_VALUE}"""
)
_OPTION = rf"--(?:[a-z]{{1,20}}-)?{_NAME} {_VALUE}"
_SENTENCE = rf"\b{_NAME}(?: (?:for|to|of)(?: [\w.-]{{1,30}}){{1,3}}?)? (?:is|was)(?: now)?:? `?{_VALUE}"
# The other ways in which code ties a name to a value. These are loose, so the value must be a long one.
_TIES = (
    r"""(?:\[\d*+\])?+(?:\??: ?[\w&'\[\]<>|?. ]{1,40}+| \w{1,12}+)?+[ \t]*+[:?|]{0,2}+=""",  # with a type
    r"""["']\s*+,\s*+(?:(?:default\w*+|fallback) ?[=:])?+(?=\s*+\w?["'`])""",  # the next argument
    r"""["']?+[\])]?+\s*+(?:\|\||\?\?|\?:|or |\{|<-|\.(?:unwrap_or\w*+|orElse)\((?:\|_?\|)?+)(?=\s*+\w?["'`])""",
    r""":[-=]|["']?+:(?=\s*+[`\n])""",  # a shell's default; a template string or the next line
    r"""(?:["']?+(?: \w++="[^"\n]{0,40}+"){0,3}+)>(?:<!\[CDATA\[)?+|</key>\s*+<string>""",
    r"""["']?+,?+\s++["']?+value["']?+ ?[=:]""",
    r"""(?P<bare>[ \t]|\((?=["']))""",
)
_TIED = (
    rf"{_NAME}(?:{'|'.join(_TIES)})\s{{0,80}}+"
    r"(?:(?:String(?:::from)?|Secret\w*+|\[\]byte|Some|Field)\((?:default=)?+|\(\s*+)?+"
    r"""(?:[bru@]?["'`]{1,3}+)?+(?P<value>[\w+/-][\w+/.-]{19,512}+={0,2}+)"""
)
# What must come before a name that only a space or a bracket ties to its value.
_DIRECTIVE = r"(?i)(?:\b(?:env|arg|define|setenv|setx|set(?: -\w+)*)[ \t(]+|(?:\.|->)(?:set|with)|@)\w*$"
# Tokens that mark a place in a list, or one request, and open nothing.
_OPENS_NOTHING = (
    r"(?i)(?:(?<!fb_)(?<!facebook_)page|paging|pagination|cursor|continuation|continue|next|prev(?:ious)?|resume"
    r"|resumption|scroll|skip|delta|next_?sync|[cx]srf(?:middleware)?|forgery|authenticity|requestverification"
    r"|idempoten(?:cy|ce|t)|client_?request|dedup(?:lication)?)[_-]?$"
)

# The word for a password, in many languages. Only those that a text holds are looked for.
_LABELS = (
    "password,passwd,passphrase,passcode,pwd,pw,passwort,paßwort,kennwort,wachtwoord,mot de passe,mdp,contraseña,"
    "contrasena,contrasenya,clave,senha,palavra-passe,parola,parolă,hasło,haslo,heslo,geslo,lozinka,jelszó,lösenord,"
    "passord,adgangskode,kodeord,salasana,parool,slaptažodis,şifre,sifre,kata sandi,kata laluan,mật khẩu,nenosiri,"
    "пароль,парола,лозинка,κωδικός,סיסמה,סיסמא,كلمة المرور,كلمة السر,رمز عبور,گذرواژه,पासवर्ड,পাসওয়ার্ড,รหัสผ่าน,"
    "密码,密碼,口令,パスワード,暗証番号,비밀번호,패스워드,암호"
)
_KEY_LABELS = (
    "schlüssel,geheimnis,clé,jeton,chave,chiave,segredo,secreto,sleutel,klucz,ключ,токен,"
    "密钥,令牌,トークン,apiキー,토큰"
)
_IS = "is|ist|lautet|war|est|es|era|é|è|är|er|on|je|to|jest|este|adalah|là|это|είναι|هي|הוא|היא|คือ|[-–—]"
# After a label: an ending, a few words on whose it is, and a sign or the language's "is". Or only a space.
_LABELLED = (
    r"""(?i)(?:[^\W_\d]{0,3}+["'*_\]]{0,3}+(?: [\w'’()-]{1,30}+){0,5}?"""
    rf"(?:[ \t\xa0]{{0,16}}+(?:=>|[:=：＝](?![:=]))| (?:{_IS}):?(?= ))"
    r"|\s?(?:[はが是为為는은]|设置?为|改为)[:：]?|(?= [^\s:=]{0,200}\d))"
    r"""[*_]{0,2}+[ \t\xa0]{0,16}+(?:[`"'“„«‘「][ \xa0]?+)?+"""
    r"""([^\s"'`“”«»’,;&\\<>()\[\]{}]{1,200}+)"""
)

_PLACEHOLDER = (
    r"(?i)^[$%<{\[*~/]|^\.\.?/|\$\{|\{\{|%\(|\{\w*\}|\.\.\.|…|\*\*\*|xxxx|redacted|example|placeholder"
    r"|change[_-]?(?:me|it|this)|^your|^(?:my[_-]?)?(?:pass(?:word|wd)?|secret|token|pwd)$|^\w+://"
)
_MADE_UP = r"(?i)dummy|fake|sample|test|mock|foobar|passw|secret|12345|abcde|0000"
_ALGORITHM = r"(?i:(?:sha|md|base|utf|u?int|float|argon|pbkdf|oauth|aes|[hre]s|bytes)-?\d++[a-z]{0,5})"
_NOT_CHOSEN = (
    rf"{_ALGORITHM}(?:-\w+)?|[\w./-]+\.[a-z]{{1,4}}(?::\d+)*|[0-9a-f]{{7}}|[0-9a-f]{{40}}|\d+-\w+|\w+=.*"
)
_CODE_OR_WORDS = (
    r"[A-Za-z_]\w*+(?:(?:\.|::|->|\?\.)[A-Za-z_]\w*+)++!?"
    r"|(?:[a-z]++\d{0,3}+|\d{1,4}+)(?:[_/.:-](?:[a-z]++\d{0,3}+|\d{1,4}+))++"
    r"|[A-Z]++\d{0,3}+(?:[_-][A-Z]*+\d{0,4}+)++"
    r"|[a-z]*+(?:[A-Z][a-z]{2,}+\d{0,3}+){2,}+|[\d.:TZ+-]++"
    rf"|{_ALGORITHM}"
)

# A terminal's colour or link, as it is printed and as JSON or source code spells it.
_ESCAPE_STARTS = ("\x1b", "\\u001", "\\x1", "\\033", "\\e[")
_ESCAPE = r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033|e))(?:\[[0-9;:?]{0,60}+[A-Za-z]|\([A-Z]|\]8;;(?:\x07|\x1b\\)?)"

_Span = tuple[int, int, str]


def redact(text: str, *, narrowly: bool = False) -> str:
    """`narrowly` leaves lone words, loose ties and coloured values in. Stored hashes may be of text redacted that way."""
    # Taking one secret out can uncover another that touched it; a few rounds always settle.
    for _ in range(8):
        spans = _find(text, sure=False, narrowly=narrowly)
        if not spans:
            break
        starts = [0, *(end for _, end, _ in spans)]
        ends = [*(start for start, _, _ in spans), len(text)]
        text = REDACTED.join(text[start:end] for start, end in zip(starts, ends, strict=True))
    return text


def secrets(text: str) -> list[tuple[str, int]]:
    """The kind and line of what is very likely a real secret. Stricter than `redact`."""
    found, line, position = [], 1, 0
    for start, _, kind in _find(text, sure=True):
        line += text.count("\n", position, start)
        position = start
        found.append((kind, line))
    return found


def secret_values(text: str) -> list[_Span]:
    """Where each of `secrets` starts and ends, and its kind."""
    return _find(text, sure=True)


def _find(text: str, sure: bool, narrowly: bool = False) -> list[_Span]:
    """A colour code may stand before a secret, inside it, or between it and its name."""
    if narrowly or not any(map(text.__contains__, _ESCAPE_STARTS)):
        return _in_plain(text, sure, narrowly)
    from bisect import bisect_left, bisect_right

    places, skipped = [], [0]
    for escape in re.finditer(_ESCAPE, text):
        places.append(escape.start() - skipped[-1])
        skipped.append(skipped[-1] + len(escape[0]))
    spans = [
        (start + skipped[bisect_right(places, start)], end + skipped[bisect_left(places, end)], kind)
        for start, end, kind in _in_plain(re.sub(_ESCAPE, "", text), sure, narrowly)
    ]
    # It may also be all that parts a token from the word before it.
    spaced = re.sub(_ESCAPE, lambda escape: " " * len(escape[0]), text)
    return _without_overlaps(spans + _tokens(spaced, spaced.lower(), sure))


def _in_plain(text: str, sure: bool, narrowly: bool) -> list[_Span]:
    lower = text.lower()
    spans = _tokens(text, lower, sure) if any(map(lower.__contains__, _LITERALS)) else []
    if "private key" in lower:
        spans += _private_keys(text)
    if "://" in text and "@" in text:
        spans += _url_passwords(text, sure)
    if "authorization" in lower or "bearer " in lower:
        spans += _authorizations(text, sure)
    if any(map(lower.__contains__, _NAMES)):
        spans += _named_values(text, sure)
        spans += [] if narrowly else _tied_values(text)
    if not sure:
        from sia.base import passwords

        spans += _labelled(text)
        spans += [] if narrowly else _lone_words(text)
        spans += [(*span, "password") for span in passwords.spans(text)] if " " in text or "=" in text else []
    return _without_overlaps(spans)


def _without_overlaps(spans: list[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, kind))
    return merged


def _tokens(text: str, lower: str, sure: bool) -> list[_Span]:
    return [
        (*match.span(), kind)
        for kind, literals, pattern in _TOKENS
        if any(literal in lower for literal in literals)
        for match in re.finditer(f"{_TOKEN_START}(?:{pattern})", text, re.ASCII)
        if not re.fullmatch(r"[a-z_-]+", match[0]) or len(set(match[0][-16:])) == 1
        if not (sure and (re.search(r"(?i)example|xxxx", match[0]) or len(set(match[0][-16:])) < 5))
    ]


def _private_keys(text: str) -> list[_Span]:
    """A whole block, however its lines are quoted or prefixed; or what there is of one that was cut off."""
    spans = []
    begins = list(re.finditer(_KEY_BEGIN, text))
    for index, begin in enumerate(begins, 1):
        limit = min(begins[index].start() if index < len(begins) else len(text), begin.end() + 20_000)
        end = re.compile(_KEY_END).search(text, begin.end(), limit)
        if end and re.compile(r"[A-Za-z0-9+/]{16}").search(text, begin.end(), end.start()):
            spans.append((begin.start(), end.end(), "private-key"))
        elif body := re.compile(_KEY_BODY).match(text, begin.end(), limit):
            spans.append((begin.start(), body.end(), "private-key"))
    return spans


def _url_passwords(text: str, sure: bool) -> list[_Span]:
    return [
        (match.start(1), match.end(1) - 1, "url-password")
        for match in re.finditer(_URL_PASSWORD, text)
        if not re.search(_PLACEHOLDER, match[1][:-1])
        if not sure or _looks_secret(match[1][:-1], is_password=True, sure=True)
    ]


def _authorizations(text: str, sure: bool) -> list[_Span]:
    spans = []
    for match in re.finditer(_AUTHORIZATION, text):
        if _is_call(match):
            continue
        value = match[1].rstrip(".")
        is_basic = "basic " in match[0].lower() and re.search(r"[a-z][A-Z]", value) is not None
        if is_basic or _looks_secret(value, is_password=False, sure=sure):
            spans.append((match.start(1), match.start(1) + len(value), "authorization"))
    return spans


def _named_values(text: str, sure: bool) -> list[_Span]:
    spans = []
    for pattern in (_ASSIGNMENT, _OPTION, _SENTENCE):
        for match in re.finditer(pattern, text):
            if sure and _opens_nothing(match):
                continue
            group = match.lastindex or 0
            value = match[group].rstrip(".:?") if group == 4 else match[group]
            if not _is_call(match) and _looks_secret(value, is_password=bool(match[1]), sure=sure):
                start = match.start(group)
                spans.append((start, start + len(value), "password" if match[1] else "secret"))
    return spans


def _opens_nothing(match: re.Match[str]) -> bool:
    name = re.compile(r"(?i)(?:--[a-z]+-)?(?=token)").match(match.string, match.start())
    return bool(name and re.search(_OPENS_NOTHING, match.string[max(0, name.end() - 30) : name.end()]))


def _tied_values(text: str) -> list[_Span]:
    spans = []
    for match in re.finditer(_TIED, text):
        if match["bare"] and not re.search(_DIRECTIVE, text[max(0, match.start() - 60) : match.start()]):
            continue
        if not _is_call(match) and not _opens_nothing(match) and _looks_secret(match["value"], False, True):
            spans.append((*match.span("value"), "password" if match[1] else "secret"))
    return spans


def _lone_words(text: str) -> list[_Span]:
    lower, spans = text.replace("\u0130", "I").lower(), []
    for label in filter(lower.__contains__, _LABELS.split(",")):
        from sia.base import passwords

        for found in re.finditer(
            f"(?<![a-z]){label}" if label.isascii() and len(label) < 7 else label, lower
        ):
            match = passwords.lone_word(text, *found.span())
            if match and not re.search(_PLACEHOLDER, match["word"]):
                spans.append((*match.span("word"), "password"))
    return spans


def _after_labels(text: str) -> Iterator[re.Match[str]]:
    lower = text.replace("\u0130", "I").lower()  # the one letter whose small form is longer
    for label in f"{_LABELS},{_KEY_LABELS}".split(","):
        end = 0
        while (start := lower.find(label, end)) >= 0:
            end = start + len(label)
            before = text[start - 1 : start]
            starts_a_word = not (before.isascii() and before.isalpha()) or len(label) > 6
            if starts_a_word and (match := re.compile(_LABELLED).match(text, end)):
                yield match
                end = max(end, match.end() - 20)


def _labelled(text: str) -> list[_Span]:
    spans = []
    for match in _after_labels(text):
        # Chinese, Japanese and Korean go on with no space.
        value = "".join(takewhile(lambda char: char < "\u2e80", match[1])).rstrip(".:?*")
        if _is_call(match) or re.search(_PLACEHOLDER, value) or re.fullmatch(_NOT_CHOSEN, value):
            continue
        # People choose words and a number, or digits alone, which elsewhere would be taken for code.
        if re.fullmatch(r"[^\W\d_]{4,}+[_-]?\d{2,}+!?|\d{6,}+", value) or _looks_secret(value, True, False):
            spans.append((match.start(1), match.start(1) + len(value), "password"))
    return spans


def _is_call(match: re.Match[str]) -> bool:
    """A lookahead would do this too, but failing one rescans the value from every name inside it."""
    return match[0][-1] not in "\"'" and match.string.startswith(("(", "[", "{"), match.end())


def _looks_secret(value: str, is_password: bool, sure: bool) -> bool:
    """People choose passwords, so those may be short; keys and tokens are generated."""
    shortest = (8 if is_password else 16) if sure else (6 if is_password else 8)
    if len(value) < shortest or re.search(r"\s", value) or re.search(_PLACEHOLDER, value):
        return False
    if re.fullmatch(_CODE_OR_WORDS, value) or (sure and re.search(_MADE_UP, value)):
        return False
    if not re.search(r"[A-Za-z]", value):
        return False
    has_symbol = is_password and re.search(r"[!@#$%^&*+].", value) is not None
    flips = len(re.findall(r"[a-z][A-Z]", value))
    return has_symbol or re.search(r"\d", value) is not None or (flips > 3 and flips * 6 > len(value))
