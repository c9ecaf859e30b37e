// Usage: node overlay.js BASE.yaml OVERLAY.json. What `kustomize build` does, with our code.
const fs = require("node:fs");
const { applyOverlay } = require("../../../dist/core/overlay/apply");
const { parseManifests } = require("../../../dist/core/overlay/read-yaml");
const { stringifyManifests } = require("../../../dist/core/overlay/write-yaml");

const [base, overlay] = process.argv.slice(2).map((file) => fs.readFileSync(file));
process.stdout.write(stringifyManifests(applyOverlay(parseManifests(base), JSON.parse(overlay))));
