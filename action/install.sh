#!/usr/bin/env bash
# Installs the release that belongs to this copy of the action, and puts it on the job's PATH.
set -euo pipefail

release=$GITHUB_ACTION_PATH/release
export NOREN_DOWNLOAD_URL=${DOWNLOAD_URL:-$(sh "$release/address.sh")}
export NOREN_INSTALL_DIR=$RUNNER_TEMP/noren/bin
export NOREN_NO_MODIFY_PATH=1
sh "$release/installer.sh"
echo "$NOREN_INSTALL_DIR" >>"$GITHUB_PATH"
