# Rules for everyone who works here, people and agents alike. SIA applies them before an edit,
# at commit and in CI. Run `sia rule test` after editing this file.
#
# Paths are relative to the project's root. A folder covers all that is in it, and * crosses "/".
# Quote an entry that starts with * or {.

# Nothing may write, move or delete these.
never_touch:
  # - infra/
  # - "*.lock"

# No agent may show, copy or send these. An entry may start with ~/.
never_read:
  # - secrets/
  # - ~/.aws/

# A person must sign off a change to these, with `sia rule override`.
require_review:
  # - migrations/

# A change to these must come with a change to a test.
require_tests:
  # - src/

# What the files in a folder may not import: other files of the project, or an outside module.
forbid_imports:
  # src/domain/: [src/web/, requests]

# Written as the command is. Flags match in any order, short or long.
block_commands:
  - git push --force
  - git reset --hard
  - --no-verify
  - builtin:download-to-shell  # curl ... | sh, in any of its forms
  - builtin:remove-project     # rm -rf of the project, its source, or a lasting folder outside it

# These four hold in every project. To do without one, take the # off its line.
turn_off:
  # - builtin:env-files     # no reading of .env files at any depth; their examples may be read
  # - builtin:private-keys  # no reading of private keys, here or elsewhere; public keys may be read
  # - builtin:real-keys     # no edit or commit that adds a real-looking key
  # - builtin:discard-work  # no git restore, checkout --, clean, stash drop or the like
