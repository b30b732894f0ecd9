# A weekly report of a project's crashes in CI, with no server and no App.
# Save it as .github/workflows/crash-report.yml, and set ALIBI_REPOSITORY. The report is on the run's page.
name: Crash report

on:
  schedule:
    - cron: "17 6 * * 1" # Mondays, 06:17 UTC
  workflow_dispatch:

permissions:
  actions: read
  contents: read
  issues: read
  pull-requests: read

env:
  ALIBI_REPOSITORY: OWNER/alibi # The repository that has Alibi's releases
  ALIBI_VERSION: "" # A release's tag. Empty for the latest.

jobs:
  report:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - name: Download Alibi
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          program=alibi-$(uname -m)-linux
          gh release download ${ALIBI_VERSION:+"$ALIBI_VERSION"} --repo "$ALIBI_REPOSITORY" \
            --pattern "$program" --pattern SHA256SUMS
          sha256sum --check --ignore-missing SHA256SUMS
          install "$program" alibi
      - name: Write the report
        env:
          GITHUB_TOKEN: ${{ github.token }}
        # A workflow's token has 1,000 calls an hour. Lower the limits if the report says that GitHub stopped it.
        run: |
          ./alibi preview "$GITHUB_REPOSITORY" --github-api-url "$GITHUB_API_URL" \
            --jobs 150 --issues 50 --format markdown >>"$GITHUB_STEP_SUMMARY"
