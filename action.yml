name: Opwatch
description: Tells whether a pull request broke an operator, with no server, no secret and no write permission.

inputs:
  python:
    description: The interpreter in which the framework runs. It needs NumPy, and whatever the framework imports.
    default: python3
  config:
    description: The settings file's path in the repository. It is read from the base, with its adapter and op file.
    default: ""
  preset:
    description: By default it is recognised from the base's files.
    default: ""
  all:
    description: Run all that the bot would, and not only the touched ops.
    default: "false"
  variants:
    description: Those to run. By default, all that this runner has a device for.
    default: ""
  sandbox:
    description: bubblewrap, or a command of your own. A fork's pull request needs one on a self-hosted runner.
    default: ""
  fail-on-inconclusive:
    description: Also fail where there is no answer, as after a failed build. Otherwise that is a warning.
    default: "true"
  language:
    description: The summary's, en or zh.
    default: en
  path:
    description: Where actions/checkout put the repository, if it was given a path.
    default: ""
  opwatch-python:
    description: The interpreter for Opwatch itself, 3.11 or later.
    default: python3
  install:
    description: Install Opwatch in a virtual environment of the job's. Set false if opwatch-python has it.
    default: "true"
  extra:
    description: On a GPU, what is installed for the reference kernels. One of cuda12, cuda13 and rocm.
    default: ""

outputs:
  verdict:
    description: regression, fixed, unchanged, inconclusive or not_run.
    value: ${{ steps.check.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      # As variables, the inputs are never read by the shell.
      env:
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_PRESET: ${{ inputs.preset }}
        INPUT_ALL: ${{ inputs.all }}
        INPUT_VARIANTS: ${{ inputs.variants }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_FAIL_ON_INCONCLUSIVE: ${{ inputs.fail-on-inconclusive }}
        INPUT_LANGUAGE: ${{ inputs.language }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_OPWATCH_PYTHON: ${{ inputs.opwatch-python }}
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_EXTRA: ${{ inputs.extra }}
      run: bash "$GITHUB_ACTION_PATH/deploy/action.sh"
