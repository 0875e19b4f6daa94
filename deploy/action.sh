#!/usr/bin/env bash
# The step of action.yml. The working folder holds a pull request's files, and -I keeps Python from importing them.
set -euo pipefail
exec 2>&1 # the runner reads commands from both streams, and only one keeps their order

python=$INPUT_OPWATCH_PYTHON
if [ "$INPUT_INSTALL" != false ]; then
  folder=$(mktemp -d "$RUNNER_TEMP/opwatch.XXXXXX")
  "$python" -I -m venv "$folder"
  python=$folder/bin/python
  "$python" -I -m pip install --quiet --disable-pip-version-check --no-cache-dir --no-compile \
    --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH${INPUT_EXTRA:+[$INPUT_EXTRA]}"
fi
exec "$python" -I -m opwatch.checking.action
