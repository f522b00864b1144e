paths:
  # dist writes this file, so its shell style is not ours to mend.
  .github/workflows/release.yml:
    ignore:
      - "SC2086:info"
      - "SC2129:style"
