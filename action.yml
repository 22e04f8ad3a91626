name: SIA check
description: Run the checks and trials again, and say whether the branch can be merged, and if not, why.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The branch, tag or commit to judge against. The default is the base of the pull request, if there is one.
    default: ""
  strict:
    description: Fail on warnings too (true or false).
    default: "false"
  working-directory:
    description: The folder of the SIA project.
    default: "."
  artifact-name:
    description: The name of the artifact. Each job of a run needs its own.
    default: sia

outputs:
  ok:
    description: true when the check passed, and false when it did not.
    value: ${{ steps.check.outputs.ok }}
  sarif:
    description: The path of the SARIF file. Empty when SIA could give no verdict.
    value: ${{ steps.check.outputs.sarif }}
  junit:
    description: The path of the JUnit XML file. Empty when SIA could give no verdict.
    value: ${{ steps.check.outputs.junit }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        # The project's checks must find the project's Python.
        update-environment: false

    - id: install
      name: Install SIA
      shell: bash
      env:
        SIA_ACTION_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/sia-venv.XXXXXX")
        "$SIA_ACTION_PYTHON" -I -m venv "$venv"
        "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "python=$venv/bin/python" >> "$GITHUB_OUTPUT"

    - id: base
      name: Find the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SIA_ACTION_BASE: ${{ inputs.base }}
        SIA_ACTION_QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
      run: |
        refuse() {
          echo "::error title=SIA::$1"
          printf '## SIA: No verdict.\n\n%s\n' "$1" >> "$GITHUB_STEP_SUMMARY"
          exit 2
        }
        commit_of() { git rev-parse --quiet --verify --end-of-options "$1^{commit}"; }

        git rev-parse --git-dir > /dev/null || refuse "This folder is not a git clone. Run actions/checkout first."
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --no-tags --unshallow origin ||
            refuse "This clone is shallow, and its history could not be fetched. Give actions/checkout 'fetch-depth: 0'."
        fi
        base=${SIA_ACTION_BASE:-${GITHUB_BASE_REF:-$SIA_ACTION_QUEUE_BASE}}
        if [ -n "$base" ]; then
          # A fork's branch may have the same name as the base, so the remote's comes first.
          commit=$(
            { [ "$base" != HEAD ] && commit_of "refs/remotes/origin/$base"; } || commit_of "$base" ||
              { git fetch --quiet --no-tags --end-of-options origin "$base" && commit_of FETCH_HEAD; }
          ) || refuse "The base is not in this clone, and could not be fetched. Correct 'base', or give actions/checkout 'fetch-depth: 0'."
          echo "commit=$commit" >> "$GITHUB_OUTPUT"
        fi

    - id: check
      name: Check, and write the job summary
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SIA_ACTION_PYTHON: ${{ steps.install.outputs.python }}
        SIA_ACTION_BASE: ${{ steps.base.outputs.commit }}
        SIA_ACTION_STRICT: ${{ inputs.strict }}
      run: |
        out=$(mktemp -d "$RUNNER_TEMP/sia.XXXXXX")
        flags=(--rerun --format github --sarif "$out/sia.sarif" --junit "$out/junit.xml" --report "$out/report.md")
        if [ -n "$SIA_ACTION_BASE" ]; then flags+=(--base "$SIA_ACTION_BASE"); fi
        case $SIA_ACTION_STRICT in
          true) flags+=(--strict) ;;
          false) ;;
          *) echo "::error title=SIA::The input 'strict' must be true or false."; exit 2 ;;
        esac

        ok=true
        "$SIA_ACTION_PYTHON" -I -m sia check "${flags[@]}" || ok=false
        echo "ok=$ok" >> "$GITHUB_OUTPUT"
        if [ -f "$out/report.md" ]; then
          cat "$out/report.md" >> "$GITHUB_STEP_SUMMARY"
          printf '%s\n' "folder=$out" "sarif=$out/sia.sarif" "junit=$out/junit.xml" >> "$GITHUB_OUTPUT"
        else
          printf '## SIA: No verdict.\n\nThe log of this step has the cause and the fix.\n' >> "$GITHUB_STEP_SUMMARY"
        fi

    - id: page
      name: Save the page
      if: steps.check.outputs.folder != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SIA_ACTION_PYTHON: ${{ steps.install.outputs.python }}
        SIA_ACTION_FOLDER: ${{ steps.check.outputs.folder }}
        SIA_ACTION_BASE: ${{ steps.base.outputs.commit }}
        SIA_ACTION_STRICT: ${{ inputs.strict }}
      run: |
        flags=(--output "$SIA_ACTION_FOLDER/review.html")
        if [ -n "$SIA_ACTION_BASE" ]; then flags+=(--base "$SIA_ACTION_BASE"); fi
        if [ "$SIA_ACTION_STRICT" = true ]; then flags+=(--strict); fi
        "$SIA_ACTION_PYTHON" -I -m sia view "${flags[@]}" ||
          echo "::warning title=SIA::The page could not be saved. The verdict stands."

    - id: artifact
      name: Keep the page and the reports
      if: steps.check.outputs.folder != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.check.outputs.folder }}

    - id: fail
      name: Fail the job
      if: steps.check.outputs.ok != 'true'
      shell: bash
      run: |
        echo "::error title=SIA::sia check did not pass. The job summary has the reasons."
        exit 2
