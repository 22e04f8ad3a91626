"""Where sentences end. On the hot path."""

from sia.base.lazy_pattern import lazy_pattern

# Not after an abbreviation, nor where a sentence goes on after "etc." or a pause.
_END = lazy_pattern(
    r"(?<=[.!?])(?<!\b[A-Za-z]\.[A-Za-z]\.)(?<!\b(?i:vs|cf|eg|ie|mr|dr)\.)(?<!\b(?i:mrs|esp|viz)\.)"
    r"(?<!\b(?i:incl|excl|resp)\.)(?<!\bapprox\.)(?!(?:(?<=\betc\.)|(?<=\.\.\.))\s+[a-z])\s+"
    r"|(?<=[\u3002\uff01\uff1f])"
)


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _END.split(text) if sentence]
