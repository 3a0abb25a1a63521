name: hipship
description: Fail a pull request that breaks the library's headers and does not say so in the changelog.

inputs:
  base:
    description: The ref to compare with. By default, the branch that the pull request or the merge queue targets.
    default: ""
  include-roots:
    description: The include folders, one a line, from the top of the repository. By default they are detected.
    default: ""
  changelog:
    description: The changelog's path. By default, the one at the top of the repository.
    default: ""
  release:
    description: With patch, the changelog excuses nothing.
    default: ""
  settings:
    description: Whose hipship.toml to use, base or head. With head, a pull request sets its own rules.
    default: base
  comment:
    description: Whether to keep the report in a comment. Needs write access to pull-requests.
    default: "false"
  upload-sarif:
    description: Whether to send the findings to code scanning. Needs write access to security-events.
    default: "false"
  token:
    description: The token for the comment and the upload.
    default: ${{ github.token }}
  path:
    description: The folder of the checkout.
    default: .
  command:
    description: The path of a hipship that is installed already. By default, this action installs its own.
    default: ""

outputs:
  verdict:
    description: pass, fail, incomplete, or error if there is no report.
    value: ${{ steps.audit.outputs.verdict }}
  markdown:
    description: The path of the report as Markdown.
    value: ${{ steps.audit.outputs.markdown }}
  sarif:
    description: The path of the report as SARIF. Empty after an error.
    value: ${{ steps.audit.outputs.sarif }}

# Every value reaches a script through its environment, so that the shell never reads one as code.
# Python runs with -I, so that it imports nothing from the pull request's checkout.
runs:
  using: composite
  steps:
    - id: install
      if: inputs.command == ''
      shell: bash
      run: |
        venv=$RUNNER_TEMP/hipship-venv
        python3 -I -m venv "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/requirements.txt" "$GITHUB_ACTION_PATH"

    - id: audit
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        TARGET_BRANCH: ${{ github.base_ref }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        INCLUDE_ROOTS: ${{ inputs.include-roots }}
        CHANGELOG: ${{ inputs.changelog }}
        RELEASE: ${{ inputs.release }}
        SETTINGS: ${{ inputs.settings }}
      run: |
        refuse() { echo "::error::$1"; exit 2; }
        base=${BASE:-${QUEUE_BASE:-${TARGET_BRANCH:+origin/$TARGET_BRANCH}}}
        [[ -n $base ]] || refuse "This event has no target branch. Give the input 'base'."
        out=$(mktemp -d "$RUNNER_TEMP/hipship-XXXXXX")
        options=("--sarif=$out/report.sarif")
        case $SETTINGS in
          base) options+=(--base-config) ;;
          head) ;;
          *) refuse "The input 'settings' must be base or head." ;;
        esac
        [[ -z $CHANGELOG ]] || options+=("--changelog=$CHANGELOG")
        [[ -z $RELEASE ]] || options+=("--release=$RELEASE")
        while read -r root; do
          [[ -z $root ]] || options+=("--include-root=$root")
        done <<<"$INCLUDE_ROOTS"

        status=0
        "${COMMAND:-$RUNNER_TEMP/hipship-venv/bin/hipship}" pr "${options[@]}" -- "$base" \
          >"$out/report.md" 2>"$out/log" || status=$?
        if [[ -s $out/report.md ]]; then
          verdicts=(pass fail incomplete)
          verdict=${verdicts[status]:-error}
          echo "sarif=$out/report.sarif" >>"$GITHUB_OUTPUT"
        else
          verdict=error
          # Indented, it is a block of code whatever it holds.
          { printf '## hipship could not run\n\n'; tail -n 20 "$out/log" | sed 's/^/    /'; } >"$out/report.md"
        fi
        cat "$out/report.md" >>"$GITHUB_STEP_SUMMARY"
        printf 'verdict=%s\nmarkdown=%s\n' "$verdict" "$out/report.md" >>"$GITHUB_OUTPUT"
        # The report quotes the pull request, which must not give the runner commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
        echo "::stop-commands::$resume"
        cat "$out/report.md"
        echo "::$resume::"

    - id: comment
      if: inputs.comment == 'true' && github.event.pull_request.number != ''
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        MARKDOWN: ${{ steps.audit.outputs.markdown }}
        VERDICT: ${{ steps.audit.outputs.verdict }}
      run: python3 -I "$GITHUB_ACTION_PATH/scripts/github_comment.py" "$PULL_REQUEST" "$MARKDOWN" "$VERDICT"

    - id: upload
      if: inputs.upload-sarif == 'true' && steps.audit.outputs.sarif != ''
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.audit.outputs.sarif }}
        checkout_path: ${{ inputs.path }}
        category: hipship
        token: ${{ inputs.token }}

    - id: gate
      shell: bash
      env:
        VERDICT: ${{ steps.audit.outputs.verdict }}
      run: |
        if [[ $VERDICT != pass ]]; then
          echo "::error::hipship: $VERDICT. The job's summary says why."
          exit 1
        fi
