# A campaign each night. The cache carries its folder on, so findings keep their history.
name: nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: nightly
jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache/restore@v5
        with:
          path: nightly
          key: campaign-${{ github.run_id }}
          restore-keys: campaign-
      - name: Mark the findings that are fixed
        if: hashFiles('nightly/campaign.db') != ''
        run: ./conformance replay nightly || (($? == 1))
      - name: Fuzz
        run: ./conformance fuzz --backend cpu,inductor --time 4h --seed "$GITHUB_RUN_ID" --out nightly
      - if: always()
        uses: actions/cache/save@v5
        with:
          path: nightly
          key: campaign-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: |
            nightly/index.html
            nightly/findings
            nightly/unconfirmed
