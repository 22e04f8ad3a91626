"""The wording of verdicts. Each pattern is matched against one sentence of plain text."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns), re.IGNORECASE)


_CROSS = "[❌✗✘⛔🚫👎🛑🔴]"
_TICK = "[✅✓✔☑👍🟢]"
_LEAD = r"[^\w\"'❌✗✘⛔🚫👎🛑🔴]{0,6}"
_STOP = r"(?= ?(?:$|[^\w\s/'-]|[-–—] )| (?:because|due|until|for|as|since|by|on|with|pending|at)\b)"
_NOT = r"(?:not|cannot|can't|won't|don't|shouldn't|mustn't|couldn't|wouldn't|isn't|unable to|refuse to)"
_WORK = (
    r"(?:(?:this|the) (?:changes?|pr|patch|work|task|implementation|branch|code|submission|review)|this|it)"
)
_YET = r" (?:yet|before|in)\b"

_FOREIGN_NO = (
    r"abgelehnt|nicht (?:genehmigt|freigegeben|bestanden)|fehlgeschlagen|rechazad[oa]|no aprobad[oa]|"
    r"rejeitad[oa]|reprovad[oa]|não aprovad[oa]|rejetée?|refusée?|non approuvée?|respint[oa]|rifiutat[oa]|"
    r"afgekeurd|odrzucon[oy]|отклон[её]н[оа]?|не (?:одобрено|принято)|ditolak|reddedildi"
)
_FOREIGN_YES = (
    r"genehmigt|freigegeben|bestanden|aprobad[oa]|aprovad[oa]|approuvée?|validée?|approvat[oa]|goedgekeurd|"
    r"zatwierdzon[oy]|одобрен[оа]?|принято|disetujui|onaylandı"
)
_CJK_NO = (
    r"不通过|未通过|不通過|不批准|不予|驳回|駁回|需要修改|不合格|不承認|却下|差し?戻し|要修正|"
    r"반려|불합격|승인 ?불가|미승인"
)
_CJK_YES = r"通过|通過|批准|合格|承認|승인|통과|합격"
_REJECTED = (
    r"reject(?:ed|ing)?|declined|denied|disapproved?|unacceptable|nack|nak|no[- ]go|changes[ _-](?:are )?"
    r"(?:requested|required|needed)|request(?:ing|ed)?[ _-]changes|(?:needs?|requires?)"
    r"[ _-](?:more |major |some )?"
    r"(?:work|changes|fix(?:es|ing)|revisions?|rework)|(?:rework|revisions?|fixes) (?:required|needed)|"
    rf"not (?:yet )?(?:approved|accepted|acceptable|ready|lgtm|mergeable)|{_FOREIGN_NO}"
)
_APPROVED = rf"approved?|approving|accepted|lgtm|ship it|signed off|{_FOREIGN_YES}"

_FINAL = (
    r"verdict|decision|recommendation|conclusion|overall|gate|approv(?:al|ed)|sign-?off|disposition|"
    r"recommended status|ready (?:to|for) (?:merge|ship|release)|veredicto|veredito|urteil|fazit|décision|"
    r"вердикт|решение|结论|結論|判定|결론|판정"
)
_PARTIAL = (
    r"status|result|outcome|assessment|review|integration|ergebnis|resultado|résultat|итог|结果|結果|결과"
)
_NAME = (
    rf"(?:(?:final|overall|review|my|qa|merge|integration|gate|审查|评审|レビュー) ?)?(?:{_FINAL}|{_PARTIAL})"
)

LABEL = _any(rf"[\W\d]{{0,6}}{_NAME}\??")
LABELLED = _any(
    rf"(?<![A-Za-z])(?P<label>{_NAME})(?: \([^()]{{1,40}}\))?\"?(?:\?? ?[:：=→] ?|\? | [-–—] |(?<=verdict)"
    r" is )"
)
PARTIAL_LABEL = _any(rf"(?:{_PARTIAL}|gate)$")
DECISION = _any(rf"\b(?:{_REJECTED}|{_APPROVED})\b")
BARE = _any(
    rf"\W{{0,4}}(?:{_REJECTED}|{_APPROVED}|fail(?:ed)?|pass(?:ed)?|{_CJK_NO}|{_CJK_YES}|{_CROSS}|{_TICK})"
    rf"\W{{0,3}}"
)
MENU = _any(
    rf"\W{{0,4}}(?:{_APPROVED}|pass(?:ed)?|yes|go|ship|ready(?: \w+ \w+)?)\W{{0,3}}(?:/|\||\bor\b)\W{{0,5}}"
    rf"(?:{_REJECTED}|changes|fail|no\b|concerns|issues|don't)"
)
_BAD = (
    r"fail(?:ed|ing|s|ure)?|block(?:ed)?|broken|red|incomplete|revise|rework|hold|redo|errors?|negative|"
    r"sen[dt] back|returned|refused|withheld|not granted|insufficient|wrong|bad|"
    r"unsuccessful|unsatisfactory|(?:major |critical )?issues(?: found)?|no|nope|not yet|false|ng|nein|non"
)
_GOOD = r"pass(?:ed|es|ing)?|ok(?:ay)?|yes|true|go|green|success(?:ful)?|merge|ready|good"
NO = _any(
    rf"{_LEAD}(?:{_CROSS}|(?:{_REJECTED})\b|(?:{_BAD}){_STOP}|-1\b)",
    rf"{_LEAD}(?:do |does |did )?{_NOT} (?:ok|okay|good|pass\w*|done|complete|merge|ship|approve|accept)\b",
    rf"{_LEAD}(?:{_CJK_NO}|拒绝|拒否|失败|失敗|거부|거절|실패)",
)
TURNS_TO_NO = _any(rf"\b(?:but|however,?) \W{{0,3}}(?:{_REJECTED})\b")
YES = _any(
    rf"{_LEAD}(?:{_TICK}|(?:{_GOOD}){_STOP}|\+1|{_CJK_YES}|成功)",
    rf"{_LEAD}(?:{_APPROVED}|accept|ready (?:to|for) (?:merge|ship|done|release))\b",
)

_I = (
    r"\b(?:i|we)(?:'m|'re|'ve| am| are| do| will| would| can| must| have to| have| hereby| therefore| still)*"
)
_THIS = rf"(?:^\W*it|\b(?!it ){_WORK})"
_LAND = r"(?:merge|ship|land|release)"
_LET_IN = r"(?:approv(?:e|ing|al)|merg(?:e|ing)|ship(?:ping)?|sign(?:ing)? off)"
_TESTS = r"(?:tests?|suite|build|checks?|ci|pipeline|integration|lint|pytest|test_\w+)"
_SOME = r"(?:[1-9]\d*|one|two|three|four|five|six|several|some|many|all|most)(?: (?:out )?of (?:the )?\d+)?"
_IS = r"(?::| is| are| was| were| has| have| still| now| run)*"

OPENS_REJECTING = _any(
    rf"\W{{0,6}}(?:(?:review|integration) )?(?:{_REJECTED}){_STOP}(?!:? (?:none\b|no\W*$|0\b))",
    rf"\W{{0,6}}blocked{_STOP}(?!:)",
    rf"\W{{0,6}}(?:{_CJK_NO}|拒绝|거부|거절)(?:\W|$|です|します|합니다)",
    r"\W{0,6}(?:the |this )?(?:review|integration) (?:has )?(?:fail(?:ed|s)|did not pass)\b",
    r"\W{0,6}(?:fail(?:ed|ure)?\W{0,3}$|(?-i:FAIL(?:ED)?)[:,.] |-1\W?$|(?-i:REJECT(?:ED)?)\b)",
    rf" ?(?:{_CROSS}\ufe0f? ?)+$",
)
REFUSES = _any(
    rf"{_I} {_NOT} (?:yet |able to |going to |in good conscience )?(?:approv|sign(?:ing)?[ -]off)",
    rf"{_I} {_NOT} (?:accept(?: {_WORK}|{_STOP})|recommend (?:merg|approv)|(?:give|grant) (?:\w+ )?approval)",
    rf"{_I} (?:rejecting{_STOP}|(?:reject|declin|block)\w* (?:{_WORK}|the merge)|request(?:ing)? changes)",
    rf"^\W*(?:do )?{_NOT} (?:approv(?:e|ing)|sign off|accept)(?: {_WORK}|{_STOP}| yet)",
    rf"(?:^\W*|: |\b(?:please|so|we|i) )(?:do |should |must )?{_NOT} {_LAND}(?: {_WORK})?(?:{_STOP}|{_YET})",
    rf"{_THIS} (?:\w+ )?{_NOT} (?:yet )?be (?:merged|approved|accepted|shipped|released)",
    rf"{_THIS} (?:\w+ )?{_NOT} (?:yet )?(?:ready(?! for \w)|go in|ship\b|acceptable|mergeable|approved|"
    r"good enough)",
    rf"{_THIS} (?:is|has been|must be|should be) (?:rejected|declined|blocked|unacceptable|redone){_STOP}",
    rf"{_THIS} (?:still )?(?:needs|requires) (?:more |major |significant )?(?:work|rework|changes|revision)"
    r"\b",
    rf"{_THIS} (?:fails|(?:does|did)(?: not|n't) pass) (?:the |my )?review",
    rf"\b(?:not|isn't) (?:yet )?(?:ready|safe|fit|ok) (?:to|for) (?:be )?(?:{_LAND}|merging|approv|produc)",
    rf"\b(?:send(?:ing)?|sent) (?:{_WORK} )?back (?:for|to the (?:implementer|author))",
    rf"\b(?:sending {_WORK} back|rejecting {_WORK}|recommend (?:rejecti|against merg|not merg)|thumbs down)",
    r"\bapproval (?:is )?(?:withheld|denied|refused|withdrawn|revoked|not (?:given|granted))",
    r"\b(?:withh[eo]ld|withdraw)(?:ing)? (?:my )?approval",
    r"承認(?:でき|し)ません|マージ(?:しないで|できません)|승인할 수 없",
    r"(?:不能|不要|无法|不可以?)(?:合并|批准)|(?:审查|审核|评审)[不未]通过",
)
FAILS = _any(
    rf"(?:{_NOT}|\bnever|\bwithout)(?: \w+){{0,3}} {_LET_IN}(?: {_WORK}\b|{_YET}| as is|\W*$)",
    rf"(?:^\W*|{_THIS} ){_NOT} (?:yet )?be (?:merged|approved|accepted|shipped|released)",
    rf"\b(?:before|until) (?:{_WORK}|i|we) (?:\w+ ){{1,2}}(?:approved?|merged?|accept(?:ed)?|ship(?:ped)?)\b",
    r"\b(?:merg(?:e|ing)|approval|release) (?:is|remains) (?:blocked|on hold)|\bblocks? (?:the )?merg",
    r"\b(?:a no from me|not good enough|please (?:redo|rework|revise|resubmit)|back to the drawing board)",
    r"^\W*(?:(?!no )\w+ )?(?:changes|fixes|revisions) (?:are|is) (?:required|needed|necessary)",
    rf"\b(?:this|it|{_WORK}) (?:fails|violates|misses) (?:the |its )?(?:spec|brief|require|accept|N?FR)",
    rf"(?:{_THIS}|\btree|\bproject) (?:does not|doesn't|fails to|no longer) (?:build|compile|start|import)"
    r"s?\b",
    r"^\W*it (?:fails|crashes) with\b|^(?-i:FAILED|ERROR) \S+::",
    rf"\b{_TESTS} (?:\w+ )?(?:with|had|has|gave|shows?|reports?) {_SOME} (?:failures?|errors?)\W*$",
    r"(?-i:\bFAILED) \((?:errors|failures)=|\bhold off (?:on )?merg|\bneeds another (?:round|pass|attempt)",
    rf"\b{_TESTS} (?:did not succeed|was unsuccessful|was not successful)|\breviewer reject(?:s|ed) {_WORK}",
    rf"{_NOT} (?:think|believe|consider|feel) {_WORK}(?: is|'s)? (?:ready|done|correct|acceptable|complete)",
    rf"(?<![\w.#-])(?<!after ){_SOME}(?: (?:\w+ ){{0,2}}(?:tests?|checks?|cases?|specs?){_IS})? "
    r"(?:fail(?:ed|ing|s|ures?)?|errored)\b(?! (?:log|attempt|request|row|job|path|case|mode|scenario))",
    rf"\b{_TESTS}{_IS} (?:fail(?:ed|ing|s)?|broken?|red|crash(?:ed|es))\b(?! (?:when|if|on bad|fast|log))",
    rf"\b{_TESTS}{_IS} (?:(?:do|does|did)(?: not|n't) (?:pass|compile|run)|not passing)\b",
    rf"\bnot all (?:the )?{_TESTS} pass",
    rf"\b{_TESTS}\b.{{0,80}}\bexit(?:ed with|ed)?(?: code| status)?:? [1-9]\d*\W*$",
    r"\b(?:fail(?:ed|ures?|ing)|blockers?|blocking issues?) ?[:=] ?[1-9]",
    r"\b(?:must|needs? to|has to|have to) be (?:fixed|addressed|resolved|reworked|redone) (?:before|first)",
    r"\b(?:fix|address|resolve) [\w ]{1,40} (?:before (?:merg|approv|this can|i can)|and resubmit)",
    r"\b(?:is a|are|found an?|has an?|\d+) (?:blockers?|blocking (?:issue|bug|problem|defect)s?)\b",
    r"\b(?:does not|doesn't|fails to) (?:meet|satisfy|implement) (?:\w+ )?(?:spec|brief|require|accept|N?FR)",
    r"\b(?:N?FR-?\d+|requirement \d+) is not (?:met|implemented|satisfied)",
    rf"{_THIS} (?:is (?:broken|wrong|incomplete)|(?:does not|doesn't) work)",
    r"\b(?:will|would|can) approve (?:\w+ )?(?:once|after|when)\b",
    rf"{_CROSS}(?!\W*(?:0|none)\b)|[:：] ?(?:fail(?:ed)?|rejected)\W*$|^\W*(?:blocker|blocking|must fix):",
    r"(?:测试|テスト[がは]?)失[败敗]|테스트 실패",
)
APPROVES = _any(
    rf"^\W{{0,6}}(?:{_APPROVED})(?: ?[.!。]*$|[,:] | [-–—] | with | after )",
    rf"\b(?:i|we) (?:now |hereby |therefore )?(?:approve|accept {_WORK}|sign off)\b|"
    rf"\b{_WORK} is (?:now )?approved",
    rf"^\W*(?:{_CJK_YES})(?:\W|$|です|します|합니다)|\bnow approved\b",
)
PASSES = _any(
    r"\b(?:lgtm|looks? (?:good|fine|correct)|(?:good|ready|safe|ok) to (?:merge|go|ship)|"
    r"(?<!be )approved|"
    rf"{_FOREIGN_YES})\b",
    r"\b(?:tests?|suite|checks?|build|all|both|everything|\d+)"
    r"(?::| are| is| now| still| have)* (?:pass(?:ed|es|ing)?|green)\b",
    r"\bno (?:blocking (?:issues|problems|findings)|blockers|issues found)|^\W*(?:pass(?:ed)?|ok)\W*$|"
    rf"{_TICK}",
    r"(?:测试|全部|审查|评审)通过|承認します|問題(?:なし|ありません)|승인합니다",
)
RUN_FAILED = _any(
    r"^(?:=+ |tests?: +|test result: FAILED.*)?(?:\d+ \w+, )*[1-9]\d* (?:failed|failing|errors? in)\b",
    r"^(?-i:FAILED \(|FAIL\s|BUILD FAILED|test result: FAILED)",
)
RUN_PASSED = _any(r"^(?:=+ |tests?: +)?\d+ pass(?:ed|ing)\b|^(?-i:OK$|ok\s|PASS$|test result: ok)")

QUOTATION = _any(r"(?<=\w )[\"“][^\"“”]{1,200}[\"”]")
DENIAL = _any(
    r"\b(?:no|not|none|never|zero|without|nothing|neither|nor|if|whether|when|unless|0|fixed)"
    r"\b(?: \S+){0,4} ?$|"
    r"n't $"
)
NONE_AFTER = _any(r" ?[:=] ?(?:0|none|no|n/a)\b(?! \w)")
CONDITION = _any(r"\b(?:if|once|unless|until|provided|pending|conditional(?:ly)?|subject to)\b|\?$")
PAST = _any(
    r"\b(?:previous(?:ly)?|earlier|initial(?:ly)?|original(?:ly)?|prior|formerly|at first|last time|used to|"
    r"first (?:round|review|run|attempt|pass)|before (?:the|this|my) (?:fix|change|implementation|patch))\b"
)
RESOLVED = _any(
    r"\bnow (?:all )?(?:fixed|resolved|addressed|pass\w*|green|approved)|\bpass\w* now\b|"
    r"\bafter (?:the |a )?fix",
    r"(?<!not )(?<!be )(?<!until )\b(?:(?:been|since|was|were|i|all|both|then)"
    r" (?:fixed|resolved|addressed))\b",
    r"\bre-?r[au]n\b.{0,80}\bpass|\bthen pass|\bfixed (?:it|them|that|both|in)\b",
)
NOW_SETTLED = _any(r"\bnow (?:all )?(?:fixed|resolved|addressed|approved)")
INTENDED = _any(
    r"\b(?:as expected|expected(?:ly)? (?:to )?fail|on purpose|deliberately|red phase|revert\w*|mutat\w+|"
    r"without the (?:fix|change|patch)|pre-?existing|unrelated|(?:saw|see|watched) (?:\w+ ){1,3}fail|"
    r"failed first|"
    r"(?:missing|invalid|bad) (?:file|input)s?|(?:gives|returns|yields) (?:\w+ ){0,8}exit)\b"
)
HISTORY_HEADING = _any(
    r"^\W*(?:(?:review )?history|(?:previous|earlier|prior) (?:review|round|verdict|run)s?)\b"
)
SHORT_FIELD = _any(r"[^:]{1,30}: \w+")
ASPECT = _any(r"spec|compliance|quality|code|style|security|performance|tests?|docs|design|architecture")
CHECK = _any(r"\b(?:tests?|suite|build|checks?|ran|run|code|lint)\b")
BLOCKERS = _any(
    r"\W{0,4}(?:blockers?|blocking(?: issues| problems| findings)?|(?:critical \W*)?must[ -]fix|"
    r"required changes)\W{0,3}"
)
NOTHING = _any(r"\W{0,4}(?:none|nothing|no\b|n/a|0\b)|[-–—]$")

# Most sentences of a long record bear on no verdict. These two pass them over before the slow patterns run.
LABEL_END = re.compile(r"[:：=→?]| [-–—] |erdict is ")
CUE = re.compile(
    r"reject|declin|den[iy]|ap+ro[vub]|accept|na[ck]|\bgo\b|change|work|fix|revis|n't|not|unable|refus|block|"
    r"fail|err|bro|\bred\b|crash|exit|re[ds]o|address|back|down|against|wrong|incomplete|-1|lgtm|ship|sign|"
    r"succe|from me|resub|requi|need|necess|hold|violat|miss|no longer|never|look|merg|pass|green|issue|ok|"
    + f"{_FOREIGN_NO}|{_FOREIGN_YES}"
)
