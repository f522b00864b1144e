#!/bin/sh
# Installs a release of noren. It installs nothing that it has not checked against the release's sum.
set -eu

url=${NOREN_DOWNLOAD_URL:-@RELEASE@}
folder=${NOREN_INSTALL_DIR:-$HOME/.local/bin}

fail() {
    echo "noren was not installed: $1" >&2
    exit 1
}

target() {
    case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) fail "there is no release for $(uname -m); build it with cargo" ;;
    esac
    case $(uname -s) in
    Linux) echo "$processor-unknown-linux-musl" ;;
    Darwin) echo "$processor-apple-darwin" ;;
    *) fail "this script is for Linux and macOS; unpack the archive for $(uname -s) yourself" ;;
    esac
}

download() {
    if command -v curl >/dev/null; then
        curl --fail --silent --show-error --location --output "$scratch/$1" "$url/$1"
    else
        wget --quiet --output-document "$scratch/$1" "$url/$1"
    fi || fail "cannot download $url/$1 with curl or wget"
}

sha256() {
    if command -v sha256sum >/dev/null; then
        sha256sum <"$1"
    elif command -v shasum >/dev/null; then
        shasum -a 256 <"$1"
    else
        fail "the download cannot be checked; install sha256sum or shasum"
    fi
}

add_to_path() {
    quoted=$(printf %s "$folder" | sed "s/'/'\\\\''/g")
    line="export PATH='$quoted':\"\$PATH\""
    touch "$HOME/.profile"
    case ${SHELL:-} in
    */zsh) touch "${ZDOTDIR:-$HOME}/.zshrc" ;;
    esac
    for profile in "$HOME/.profile" "$HOME/.bash_profile" "$HOME/.bashrc" "${ZDOTDIR:-$HOME}/.zshrc"; do
        if [ -f "$profile" ] && ! grep -qxF "$line" "$profile"; then
            printf '\n%s\n' "$line" >>"$profile"
        fi
    done
    echo "Your profile now puts that folder on PATH. Open a new shell."
}

name=noren-$(target)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

download "$name.tar.gz"
download "$name.tar.gz.sha256"
actual=$(sha256 "$scratch/$name.tar.gz")
stated=$(cat "$scratch/$name.tar.gz.sha256")
if [ "${actual%% *}" != "${stated%% *}" ]; then
    fail "$url/$name.tar.gz does not have the sum that the release states; try again"
fi

tar -xzf "$scratch/$name.tar.gz" -C "$scratch"
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)
# A running noren cannot be written over, but it can be replaced.
cp "$scratch/$name/noren" "$folder/.noren.new"
mv -f "$folder/.noren.new" "$folder/noren"
echo "Installed $folder/noren."

case :$PATH: in
*:"$folder":*) ;;
*) [ "${NOREN_NO_MODIFY_PATH:-0}" = 1 ] || add_to_path ;;
esac
