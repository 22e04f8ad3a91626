- id: sia
  name: SIA rules
  description: Apply the project's SIA rules to what is staged.
  entry: sia check --staged --format text
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
- id: sia-message
  name: SIA commit message
  description: Warn of a message that claims passing tests with no fresh run.
  entry: sia check --format text --message
  language: python
  always_run: true
  stages: [commit-msg]
