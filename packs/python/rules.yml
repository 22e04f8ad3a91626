- text: Take the debugger's breakpoint out again
  scope: "*.py"
  forbid: '^[ \t]*(?:import i?pdb; *)?(?:breakpoint|i?pdb\.set_trace)\(\)[ \t]*$'
  bad: ["    breakpoint()", "import pdb; pdb.set_trace()"]
  good: ["def breakpoint():", "# breakpoint()", "breakpoint()  # --debug asks for it"]

- text: Never swallow everything with a bare `except`, which takes Ctrl-C too; catch the error that you expect
  scope: "*.py"
  forbid: '^[ \t]*except(?: BaseException(?: as \w+)?)?:\s*pass[ \t]*$'
  bad: ["except:\n    pass", "except BaseException as error: pass"]
  good: ["except KeyError:\n    pass", "except Exception:\n    pass", "except:\n    pass  # a plugin must not stop the exit"]

- text: Never switch a test off without giving the reason
  scope: "*.py"
  forbid: '^[ \t]*@(?:pytest\.mark|unittest)\.skip(?:\(\))?(?<!^[ \t]*#.*\n.*)[ \t]*$'
  bad: ["@pytest.mark.skip", "    @unittest.skip()"]
  good: ["# needs a GPU\n@pytest.mark.skip", '@pytest.mark.skip(reason="needs a GPU")', "@pytest.mark.skipif(WINDOWS, reason='no fork')"]

- text: Never write an assertion that cannot fail
  scope: "*.py"
  forbid: '^[ \t]*(?:assert (?:True|[^#\n]+ or True)|self\.assertTrue\(True\))[ \t]*(?:#.*)?$'
  bad: ["    assert True  # placeholder", "assert total == 3 or True", "self.assertTrue(True)"]
  good: ["assert done is True", "assert True in flags"]

- text: Call a mock's assert_called_with; `assert mock.called_with(...)` checks nothing
  scope: "*.py"
  forbid: '^[ \t]*assert [\w.]+\.(?:called_once|called_once_with|called_with|not_called)\('
  bad: ["assert send.called_once_with(order)"]
  good: ["send.assert_called_once_with(order)", "assert send.called"]

- text: Install into a virtual environment, never over the system's Python
  block_command: pip install --break-system-packages
  bad: ["pip install requests --break-system-packages", "python3 -m pip install --break-system-packages -e ."]
  good: [".venv/bin/pip install requests", "pip install -e ."]

- text: Write the code out; never leave a comment that stands for the rest of it
  scope: "*.py"
  forbid: '(?i)^[ \t]*# *(?:\.\.\.|…) *\(?(?:(?:the )?rest of (?:the )?|existing |previous )(?:code|file|implementation)(?: (?:remains|stays|is|the|same|unchanged|here))*\)?[ .…]*$'
  bad: ["    # ... existing code ...", "# ... rest of the file remains unchanged"]
  good: ["# The rest of the file is generated.", "# ... and existing code may rely on it"]
