from hypothesis import given
from hypothesis import strategies as st

from sia.search.packets import compact, fit


@given(st.lists(st.tuples(st.sampled_from(["first", "second"]), st.text(max_size=30))), st.integers(90, 400))
def test_a_packet_fits_and_accounts_for_every_item(items, budget):
    packet = fit({"first": [], "second": []}, items, budget)
    assert len(compact(packet)) + 1 <= budget
    for key in ("first", "second"):
        offered = [item for name, item in items if name == key]
        assert packet[key] == offered[: len(offered) - packet["omitted"].get(key, 0)]
