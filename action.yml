name: noren
description: Records which Go test runs what, checks the change, and uploads a page of the coverage.
inputs:
  arguments:
    description: Packages and flags, as for `go test`. White space parts them.
    default: ./...
  check-arguments:
    description: More flags for `noren check`, such as `--min-coverage 80`.
    default: ""
  since:
    description: The commit to compare with. If it is empty, only the whole is checked.
    # The event's `base.sha` can be older than the merge that is checked out.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
  working-directory:
    description: The folder of the module or workspace.
    default: .
  artifact:
    description: The name under which the page is uploaded. The page holds your source. If it is empty, there is no page.
    default: coverage
  download-url:
    description: A folder that has a release's files, in place of the release of this action's version.
    default: ""
runs:
  using: composite
  steps:
    - name: Install noren
      shell: bash
      env:
        DOWNLOAD_URL: ${{ inputs.download-url }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
    - name: Record and check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        CHECK_ARGUMENTS: ${{ inputs.check-arguments }}
        SINCE: ${{ inputs.since }}
        ARTIFACT: ${{ inputs.artifact }}
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
    - name: Upload the page
      if: ${{ !cancelled() && steps.check.outputs.page != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.check.outputs.page }}
