// The build's second step. Every preview reads a kubeconfig, and the Kubernetes client's parser imports the whole
// generated API: 700 ms of CPU and 57 MB on disk. Bundled without that API, it loads in 50 ms.
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");

const root = path.dirname(__dirname);
const MODULE = "components/internal/kubeconfig";

const trimming = {
  name: "trimming",
  setup(build) {
    // These serve only `makeApiClient` and `applyToFetchOptions`, and we make our own requests.
    const unused = /(client-node.dist.gen|node-fetch.lib).index\.m?js$/;
    build.onLoad({ filter: unused }, () => ({ contents: "module.exports = {}" }));
    build.onResolve({ filter: /^\./ }, ({ importer }) => (importer.endsWith(".ts") ? { external: true } : undefined));
  },
};

/** The licence of each package that the bundle has code from. */
function notices(inputs) {
  const folders = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  return [...folders].sort().map((folder) => {
    const read = (file) => fs.readFileSync(path.join(root, folder, file), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const files = fs.readdirSync(path.join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (files.length === 0) throw new Error(`${name} has no licence file to ship with its code.`);
    return `${name} ${version} (${license})\n\n${files.map(read).join("\n")}`;
  });
}

async function main() {
  const { metafile } = await esbuild.build({
    absWorkingDir: root,
    entryPoints: [`${MODULE}.ts`],
    outfile: `dist/${MODULE}.js`,
    bundle: true,
    platform: "node",
    target: "node20",
    metafile: true,
    plugins: [trimming],
  });
  const heading = `${MODULE}.js holds code from these packages, less the Kubernetes client's generated API.\n`;
  const text = [heading, ...notices(Object.keys(metafile.inputs))].join(`\n${"-".repeat(80)}\n`);
  fs.writeFileSync(path.join(root, "dist", "THIRD-PARTY-NOTICES.txt"), text);
}

void main();
