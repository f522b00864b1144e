#!/usr/bin/env bash
# Installs the release that belongs to this copy of the action, and puts it on the job's PATH.
set -euo pipefail

setting() {
    sed -n "s/^$1 = \"\(.*\)\"\$/\1/p" "$GITHUB_ACTION_PATH/Cargo.toml"
}

url=${DOWNLOAD_URL:-$(setting repository)/releases/download/v$(setting version)}
folder=$RUNNER_TEMP/noren
mkdir -p "$folder"
# Without sha256sum, the installer would skip its check.
if ! command -v sha256sum >/dev/null; then
    if ! command -v shasum >/dev/null; then
        echo "cannot check the download: install sha256sum or shasum" >&2
        exit 1
    fi
    printf '#!/bin/sh\nexec shasum -a 256 "$@"\n' >"$folder/sha256sum"
    chmod +x "$folder/sha256sum"
    PATH=$folder:$PATH
fi
curl --fail --silent --show-error --location --output "$folder/installer.sh" "$url/noren-installer.sh"
NOREN_DOWNLOAD_URL=$url NOREN_UNMANAGED_INSTALL=$folder/bin sh "$folder/installer.sh"
echo "$folder/bin" >>"$GITHUB_PATH"
