import gc
import re
from importlib import import_module

import pytest
from support import REPOSITORY

from sia.base.lazy_pattern import LazyPattern, lazy_pattern


def test_a_pattern_is_compiled_at_first_use_with_its_flags():
    assert lazy_pattern("a+", re.IGNORECASE).findall("Aa b a") == ["Aa", "a"]
    broken = lazy_pattern("(")
    with pytest.raises(re.error):
        broken.match("")


@pytest.mark.slow
def test_every_lazy_pattern_compiles():
    for path in (REPOSITORY / "sia").rglob("*.py"):
        if "lazy_pattern(" in path.read_text(encoding="utf-8"):
            import_module(".".join(path.relative_to(REPOSITORY).with_suffix("").parts))
    patterns = [each for each in gc.get_objects() if type(each) is LazyPattern and each.pattern != "("]
    assert len(patterns) > 100
    for each in patterns:
        each.match("")
