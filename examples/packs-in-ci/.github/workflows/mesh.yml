name: mesh

on:
  pull_request:
  push:
    branches: [main]
  # An update renews whichever certificates are due.
  schedule:
    - cron: "17 6 * * 1"

permissions:
  contents: read

concurrency: mesh-${{ github.ref }}

jobs:
  mesh:
    runs-on: ubuntu-latest
    env:
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      # With no command, it only installs the CLI.
      - uses: pulumi/actions@v6
      # Log in to the cluster here, so that the kubeconfig has the stack's context.
      # If the package comes from a git URL, leave out --ignore-scripts, so that npm builds it.
      - run: npm ci --ignore-scripts
      - run: npm test
      - if: github.event_name == 'pull_request'
        run: npm run preview -- --stack prod
      - if: github.event_name != 'pull_request'
        run: npm run up -- --stack prod --yes
