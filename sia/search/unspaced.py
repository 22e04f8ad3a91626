"""Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words, and Korean none before an ending.

They are read as overlapping pairs of characters, without the grammar that any two sentences share.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

LETTERS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
# Japanese writes its particles and endings in hiragana, so a word most often ends where that starts or stops.
_RUNS = "[\u3040-\u309f]+|[^\u3040-\u309f]+"
KOREAN_ENDING = (
    "(?:[하되]?[했됐였었았겠]?습니|[합됩입]?니)[다까]$|(?:해주|하)?(?:세요|십시오)$|[했됐였었았]?[어아해에예네]요$"
    "|(?<=..)(?:[하되][다는고면며지기게여어도]|[한된했됐이][다]|해[야서]|에서|에게|으로|부터|까지|[은는이가을를에의와과도로])[는도]?$"
)
STOP = frozenset(
    """する した して しな しま ます ませ せん まし です でし すか ない なか かっ った って てい いる いま いた ある あり
    りま あっ れる れた れて れま され られ せる させ でき きる きな きま なる なり なっ にな から まで ので のは のが のを
    には では とは ると こと ため よう うに この その これ それ てく くだ ださ さい たい だっ であ があ がで をし にし
    はあ とき たら なけ けれ れば なく なら べき など
    我们 你们 他们 我們 可以 没有 沒有 一个 一個 这个 這個 那个 什么 什麼 怎么 因为 因為 所以 如果 已经 已經 但是 的时 时候
    的時 時候 不是 就是 还是 应该 應該 需要
    있 없 있다 없다 있는 없는 않 않는 는다 한다 하는 수 것 때 및 등 이 그""".split()  # noqa: SIM905
)
THAI_STOP = "ครับ|ค่ะ|ไม่|ได้|และ|หรือ|เป็น|ที่|ของ|แล้ว|การ|ความ"


def is_unspaced(term: str) -> bool:
    return term >= "\u0e00" and re.match(f"[{LETTERS}]", term) is not None


def _telling(run: str) -> list[str]:
    """A pair that only joins two pieces of grammar is grammar too."""
    found = [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    grammar = {at + step for at, each in enumerate(found) if each in STOP for step in (0, 1)}
    return [each for at, each in enumerate(found) if not {at, at + 1} <= grammar]


def pairs(piece: str) -> list[str]:
    """A character that stands alone is a term too, unless it is a particle."""
    if "\uac00" <= piece[-1] <= "\ud7a3":
        runs = [piece[:-8] + re.sub(KOREAN_ENDING, "", piece[-8:])]
    elif piece < "\u0e80":
        runs = re.split(THAI_STOP, piece)
    else:
        runs = [run for run in re.findall(_RUNS, piece) if len(run) > 1 or not "\u3040" <= run <= "\u309f"]
    return [pair for run in runs if run for pair in _telling(run)]


def with_characters(document: str) -> str:
    """Each line of terms is followed by the characters of its pairs, so that a query of one character finds it."""
    if max(document, default="") < "\u0e00":
        return document
    letter = re.compile(f"[{LETTERS}]")
    return "\n".join(" ".join([line, *dict.fromkeys(letter.findall(line))]) for line in document.split("\n"))


def count_words(terms: Iterable[str]) -> float:
    """About how many words these terms make. That takes two Chinese or Korean characters, three kana or four letters."""
    distinct = {*terms}
    paired = {*filter(is_unspaced, distinct)}
    twelfths = (3 if each < "\u3000" else 4 if each < "\u3100" else 6 for each in {*"".join(paired)})
    return len(distinct - paired) + sum(twelfths) / 12
