name: Backtrace
description: Runs a command with core dumps on and, if it fails, prints gdb's backtrace of each core.

inputs:
  run:
    description: The commands, as in a `run` step with `shell` set to `bash`.
    required: true
  working-directory:
    description: Where to run them.
    default: .

runs:
  using: composite
  steps:
    # If this fails, the script warns that there is no gdb.
    - name: Install gdb
      if: runner.os == 'Linux'
      shell: bash
      run: |
        command -v gdb >/dev/null && exit
        as_root() { if [[ $EUID == 0 ]]; then "$@"; else sudo -n "$@"; fi; }
        { as_root apt-get update -qq &&
          as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends gdb; } >/dev/null || true

    - name: Run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Through the environment, so that no quote in the input can end a string here.
      env:
        BACKTRACE_RUN: ${{ inputs.run }}
      run: bash "$GITHUB_ACTION_PATH/backtrace" bash --noprofile --norc -eo pipefail -c "${BACKTRACE_RUN:?the input run is empty}"
