"""A password of letters alone. Only its place tells it from prose: after a label, with nothing more in its clause."""

from __future__ import annotations

import re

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


def after(text: str, start: int, end: int) -> re.Match[str] | None:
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
