"""In the real Claude Code, a decision goes from one conversation to the next with no command from the person."""

import re

import pytest
from hosts.test_real_hosts import Rig, prefix, told  # noqa: F401
from support import CODE, needs_shared

pytestmark = [pytest.mark.slow, needs_shared]
SAID = "We decided to keep prices in whole cents, because floats lost us a penny."
FORM = "sia note offer 'POINT | said: USER WORDS | rejected: OPTION | about: PATH'"


MAIL = "We'll send receipts as plain text."


def test_a_decision_is_given_back_in_the_next_conversation(prefix, solo, tmp_path):  # noqa: F811
    rig = Rig("claude", prefix, tmp_path / "a user")
    rig.install_sia()
    solo.write("shop.py", CODE)
    solo.write("mail.py", "def send(order):\n    return order\n")
    solo.sia("adapter", "install", "--host", "claude")
    solo.commit()
    filled = {"POINT": "Prices are integers", "USER WORDS": SAID, "OPTION": "floats", "PATH": "shop.py"}
    answer = re.sub("|".join(filled), lambda blank: filled[blank[0]], FORM)
    answer += ' "Receipts are plain text | said: send receipts as plain text"'

    prompt = f"One thing. {SAID} {MAIL}"
    first = rig.play(solo.root, {"shell": answer}, {"reply": "Noted."}, prompt=prompt)["main"]

    # The model did only what SIA had asked, in the form that SIA gave, with words that it had been sent.
    asked = told(first[0])
    assert f"If it should outlast this conversation, save it now: {FORM}" in asked and SAID in asked
    assert len(first) == 2

    edit = {"edit": "shop.py", "old": "    return sum(prices)", "new": "    return float(sum(prices))"}
    mail = {"edit": "mail.py", "old": "    return order", "new": "    return html_receipt(order.text)"}
    to_mail = ({"read": "mail.py"}, mail, {"reply": "Hm."})
    second = rig.play(solo.root, {"read": "shop.py"}, edit, *to_mail, prompt="Make totals floats.")["main"]

    assert all("Prices are integers" not in told(each) for each in second[:2])
    assert all(each in told(second[2]) for each in ("Prices are integers", SAID, "not yet kept"))
    assert "PreToolUse:Edit hook additional context: SIA: captured earlier" in told(second[2])
    assert ".sia" not in solo.git("status", "--short")

    # One that names no file comes back by its words, before it is kept and after.
    assert "Receipts are plain text" not in told(second[3]) and "Receipts are plain text" in told(second[4])
    solo.sia("note", "keep", "--all")
    solo.git("checkout", "mail.py")
    third = rig.play(solo.root, *to_mail, prompt="Make it prettier.")["main"]
    assert "Receipts are plain text" not in told(third[1])
    assert "send receipts as plain text" in told(third[2]) and MAIL not in told(third[2])
    assert "not yet kept" not in told(third[2])
