#!/usr/bin/env bash
# Records, checks and writes the page. A failure still gets its page, and is the exit status.
set -eo pipefail

# White space parts the arguments, and a `*` in one stays as it is.
set -o noglob
# shellcheck disable=SC2206
for_run=($ARGUMENTS)
# shellcheck disable=SC2206
for_check=($CHECK_ARGUMENTS)
since=()
if [ -n "$SINCE" ]; then
    since=("--since=$SINCE")
fi

status=0
noren run --facts "${for_run[@]}" || status=$?
# With 1, a test failed, and the check puts an annotation on it.
if [ "$status" -le 1 ]; then
    noren check --format github "${since[@]}" "${for_check[@]}" || status=$?
    if [ -n "$ARTIFACT" ]; then
        page=$RUNNER_TEMP/coverage.html
        if noren export --format html "${since[@]}" --output "$page"; then
            echo "page=$page" >>"$GITHUB_OUTPUT"
        elif [ "$status" -eq 0 ]; then
            status=2
        fi
    fi
fi
exit "$status"
