// The build's second step: it bundles zod, which is a hundred files.
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");

const root = path.dirname(__dirname);
const MODULES = ["core/zod"];

const trimming = {
  name: "trimming",
  setup(build) {
    // We make our own requests and word our own errors, and so need no API classes, fetch headers or translations.
    const unused = /(client-node.dist.gen|node-fetch.lib|zod.v4.locales).index\.m?js$/;
    build.onLoad({ filter: unused }, () => ({ contents: "", loader: "empty" }));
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
    entryPoints: MODULES.map((name) => `${name}.ts`),
    outbase: ".",
    outdir: "dist",
    bundle: true,
    platform: "node",
    target: "node20",
    metafile: true,
    logOverride: { "import-is-undefined": "silent" },
    plugins: [trimming],
  });
  const heading = `${MODULES.join(".js and ")}.js hold code from these packages, with unused parts left out.\n`;
  const text = [heading, ...notices(Object.keys(metafile.inputs))].join(`\n${"-".repeat(80)}\n`);
  fs.writeFileSync(path.join(root, "dist", "THIRD-PARTY-NOTICES.txt"), text);
}

void main();
