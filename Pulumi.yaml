name: linkerd-mesh
description: Linkerd with its certificates and admission webhooks, one stack for each environment
runtime:
  name: nodejs
  options:
    typescript: false
main: dist/stacks/index.js
stackConfigDir: stacks
