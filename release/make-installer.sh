#!/bin/sh
# Writes the install script of this version's release into a folder.
set -eu

here=$(dirname "$0")
mkdir -p "$1"
sed "s|@RELEASE@|$(sh "$here/address.sh")|" "$here/installer.sh" >"$1/noren-installer.sh"
