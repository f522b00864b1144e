#!/bin/sh
# Prints the address of this version's release files.
set -eu

setting() {
    sed -n "s/^$1 = \"\(.*\)\"\$/\1/p" "$(dirname "$0")/../Cargo.toml"
}

echo "$(setting repository)/releases/download/v$(setting version)"
