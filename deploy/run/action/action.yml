name: alibi-run
description: Runs commands under alibi-run, which prints the stack of each process that crashes.

inputs:
  run:
    description: The commands, as in a `run` step. Without them, the Action only puts alibi-run on the PATH.
  again:
    description: How many more times to run each test that crashed.
  finish:
    description: Whether to run the tests that a crash kept from running.
    default: "false"
  time-limit:
    description: The seconds that `again` and `finish` may take.
  working-directory:
    description: Where to run the commands.
    default: .
  repository:
    description: The OWNER/NAME whose release to download. By default, the one that this Action comes from.
  version:
    description: The release to download, such as v0.1.0. By default this Action's own, or for a copy the latest.

runs:
  using: composite
  steps:
    # Not bash, which a container may lack.
    - shell: sh
      working-directory: ${{ inputs.working-directory }}
      # Through the environment, so that no quote in an input can end a string here.
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_AGAIN: ${{ inputs.again }}
        INPUT_FINISH: ${{ inputs.finish }}
        INPUT_TIME_LIMIT: ${{ inputs.time-limit }}
        INPUT_REPOSITORY: ${{ inputs.repository }}
        INPUT_VERSION: ${{ inputs.version }}
      # Not `github.action_path`, which in a container is the host's path.
      run: exec sh "$GITHUB_ACTION_PATH/step"
