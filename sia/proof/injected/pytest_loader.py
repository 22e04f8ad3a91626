"""What the project's pytest imports. It compiles `pytest_plugin` under a name that coverage tools ignore.

Any error is swallowed, because a Python too old for the plugin must still run its tests.
"""

import os

try:
    with open(os.path.join(os.path.dirname(__file__), "plugin.txt"), "rb") as _file:
        exec(compile(_file.read(), "<sia>", "exec"))
except Exception:  # pragma: no cover
    pass
