// Usage: node sandbox/bootstrap.js [--toolchain] (mocha | ENTRY.ts) [ARGS…]
// Makes a fresh clone runnable, then becomes the command. It runs before `npm ci`, so it may use only Node itself.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const root = path.dirname(__dirname);
const inRoot = (...parts) => path.join(root, ...parts);
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined);

function npm(...args) {
  // Standard output belongs to the command, whose caller may be parsing it.
  const { status, error } = spawnSync("npm", args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw new Error(`\`npm ${args.join(" ")}\` failed: ${error?.message ?? "see its output above"}.`);
}

function installDependencies() {
  const wanted = JSON.parse(read(inRoot("package-lock.json"))).packages;
  const present = JSON.parse(read(inRoot("node_modules", ".package-lock.json")) ?? "{}").packages ?? {};
  const satisfied = ([name, { version, optional }]) =>
    name === "" || (name in present ? present[name].version === version : optional);
  if (Object.entries(wanted).every(satisfied)) return;
  console.error("Installing npm packages (about 30 s)");
  // The install script of @pulumi/kubernetes would download a plugin into the user's own Pulumi home.
  npm("ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
}

/** Changes whenever a file under one of the paths is added, removed or written. */
function fingerprint(paths) {
  const describe = (file) => {
    const stat = fs.statSync(file, { throwIfNoEntry: false });
    if (stat?.isDirectory()) return fs.readdirSync(file).flatMap((name) => describe(path.join(file, name)));
    return stat && /(\.[jt]s|\.json)$/.test(file) ? [`${file} ${stat.size} ${stat.mtimeMs}\n`] : [];
  };
  return paths.flatMap((name) => describe(inRoot(name))).join("");
}

function build() {
  const folders = JSON.parse(read(inRoot("tsconfig.json"))).include.filter((name) => name !== "sandbox");
  const sources = fingerprint([...folders, ...fs.readdirSync(root).filter((name) => /\.(ts|json)$/.test(name))]);
  const stamp = inRoot("node_modules", ".cache", "sandbox", "built");
  if (read(stamp) === sources + fingerprint(["dist"])) return;
  console.error("Compiling the package (about 15 s)");
  npm("run", "--silent", "build");
  fs.mkdirSync(path.dirname(stamp), { recursive: true });
  fs.writeFileSync(stamp, sources + fingerprint(["dist"]));
}

/** npm cannot pass on a SIGKILL, which would otherwise leave this process running with its cluster. */
function endWithNpm() {
  if (!process.env.npm_lifecycle_event) return;
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.kill(process.pid, "SIGTERM"), 500).unref();
}

async function prepare() {
  const args = process.argv.slice(2);
  const withToolchain = args[0] === "--toolchain";
  const [entry, ...rest] = withToolchain ? args.slice(1) : args;
  if (!entry) throw new Error("Usage: node sandbox/bootstrap.js [--toolchain] (mocha | ENTRY.ts) [ARGS…]");

  endWithNpm();
  installDependencies();
  build();
  // The module that .mocharc.json names, so that TypeScript is not hooked twice. It reads tsconfig.json from here.
  const caller = process.cwd();
  process.chdir(root);
  require("ts-node/register/transpile-only");
  if (withToolchain) await require("./toolchain").ensureToolchain();
  if (entry === "mocha") return [fs.realpathSync(inRoot("node_modules", ".bin", "mocha")), ...rest];
  process.chdir(caller);
  return [path.resolve(entry), ...rest];
}

prepare().then(
  (command) => {
    // With no process in between, signals and the exit status need no forwarding.
    process.argv = [process.execPath, ...command];
    setImmediate(() => Module.runMain());
  },
  (error) => {
    console.error(error.message);
    process.exit(1);
  },
);
