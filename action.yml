name: syclcheck preflight
description: Checks that the runner's SYCL devices work and are what the job needs.
inputs:
  expect:
    description: What the job needs, separated by commas, such as "level_zero:gpu>=2, fp64".
    default: ""
  fail-on:
    description: The mildest finding that fails the step (warn, fail or never). By default, the project's setting or fail.
    default: ""
  runtime:
    description: The prefix of the runtime to test. By default, the one that is active in the job.
    default: ""
  output:
    description: Files to write (.json, .xml, .md or .txt), one on each line.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      # Inputs travel as variables, so that no value is read as shell code.
      env:
        SYCLCHECK_EXPECT: ${{ inputs.expect }}
        SYCLCHECK_FAIL_ON: ${{ inputs.fail-on }}
        SYCLCHECK_RUNTIME: ${{ inputs.runtime }}
        SYCLCHECK_OUTPUT: ${{ inputs.output }}
      run: |
        # An environment of its own, so that the job's packages stay as they are.
        own="$RUNNER_TEMP/syclcheck"
        [ -x "$own/bin/syclcheck" ] || python3 "$GITHUB_ACTION_PATH/scripts/install.py" "$own"
        arguments=()
        [ -z "$SYCLCHECK_EXPECT" ] || arguments+=(--expect "$SYCLCHECK_EXPECT")
        [ -z "$SYCLCHECK_FAIL_ON" ] || arguments+=(--fail-on "$SYCLCHECK_FAIL_ON")
        [ -z "$SYCLCHECK_RUNTIME" ] || arguments+=(--runtime "$SYCLCHECK_RUNTIME")
        while IFS= read -r file; do
          [ -z "$file" ] || arguments+=(--output "$file")
        done <<<"$SYCLCHECK_OUTPUT"
        "$own/bin/syclcheck" probe "${arguments[@]}"
