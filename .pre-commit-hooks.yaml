- id: hipship
  name: hipship
  description: Refuse a commit that breaks the library's headers and does not say so in the changelog.
  language: python
  entry: hipship pr --staged
  args: [HEAD]
  pass_filenames: false
  # pre-commit lists no deleted file, and would skip a commit that only removes a header.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
