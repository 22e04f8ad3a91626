"""In the real Claude Code, a decision goes from one conversation to the next with no command from the person."""

import re

import pytest
from hosts.test_real_hosts import Rig, prefix, told  # noqa: F401
from support import CODE, needs_shared

pytestmark = [pytest.mark.slow, needs_shared]
SAID = "We decided to keep prices in whole cents, because floats lost us a penny."
FORM = "sia note offer 'POINT | said: USER WORDS | rejected: OPTION | about: PATH'"


def test_a_decision_is_given_back_in_the_next_conversation(prefix, solo, tmp_path):  # noqa: F811
    rig = Rig("claude", prefix, tmp_path / "a user")
    rig.install_sia()
    solo.write("shop.py", CODE)
    solo.sia("adapter", "install", "--host", "claude")
    solo.commit()
    filled = {"POINT": "Prices are integers", "USER WORDS": SAID, "OPTION": "floats", "PATH": "shop.py"}
    answer = re.sub("|".join(filled), lambda blank: filled[blank[0]], FORM)

    first = rig.play(solo.root, {"shell": answer}, {"reply": "Noted."}, prompt=f"One thing. {SAID}")["main"]

    # The model did only what SIA had asked, in the form that SIA gave, with words that it had been sent.
    asked = told(first[0])
    assert f"If it should outlast this conversation, save it now: {FORM}" in asked and SAID in asked
    assert len(first) == 2

    edit = {"edit": "shop.py", "old": "    return sum(prices)", "new": "    return float(sum(prices))"}
    second = rig.play(solo.root, {"read": "shop.py"}, edit, {"reply": "Hm."}, prompt="Make totals floats.")[
        "main"
    ]

    assert all("Prices are integers" not in told(each) for each in second[:2])
    assert all(each in told(second[2]) for each in ("Prices are integers", SAID, "not yet kept"))
    assert "PreToolUse:Edit hook additional context: SIA: captured earlier" in told(second[2])
    assert ".sia" not in solo.git("status", "--short")
