// Usage: npm run test:soak -- [NAME…]
// Runs the soaks, two at a time. One that has passed whole on this very code is not run again, so the command can resume.
import * as fs from "node:fs";
import * as path from "node:path";
import { sha256 } from "../../core/pki/x509";
import { runCommand } from "../../sandbox/command";
import { ROOT } from "../../sandbox/paths";
import { exitStatus, Processes } from "../../sandbox/processes";
import { checkoutFiles } from "../e2e/support/checkout";

const FOLDER = path.join(ROOT, "node_modules/.cache/soaks");
/** The variables that change what a soak runs. */
const SETTINGS = /^(LINKERD_\w+|FLUX_CONTROLLERS|KUBERNETES_PROVIDER|LANGUAGE_HOSTS|PACKAGE_FROM|SEED)$/;
const fileOf = (name) => `tests/soak/${name}.test.ts`;

/** By soak, a hash of those variables and of each file in the checkout but the other soaks. */
function fingerprints(names) {
  const hash = (file) => sha256(file + fs.readFileSync(path.join(ROOT, file), "hex"));
  const shared = checkoutFiles()
    .filter((file) => !names.map(fileOf).includes(file))
    .map(hash);
  const settings = Object.entries(process.env).filter(([name]) => SETTINGS.test(name));
  const base = JSON.stringify([shared.sort(), settings.sort()]);
  return Object.fromEntries(names.map((name) => [name, sha256(base + hash(fileOf(name)))]));
}

runCommand(async (command) => {
  const all = fs.readdirSync(__dirname).flatMap((file) => /^(.*)\.test\.ts$/.exec(file)?.[1] ?? []);
  const names = process.argv.length > 2 ? process.argv.slice(2) : all;
  const unknown = names.find((name) => !all.includes(name));
  if (unknown) throw new Error(`There is no soak "${unknown}". Use ${all.join(", ")}.`);

  const prints = fingerprints(all);
  const proofOf = (name) => path.join(FOLDER, "passed", prints[name]);
  fs.mkdirSync(path.join(FOLDER, "passed"), { recursive: true });
  const left = names.filter((name) => !fs.existsSync(proofOf(name)));
  console.log(`${names.length - left.length} of ${names.length} have passed on this code. Logs are in ${FOLDER}.`);

  const processes = new Processes(process.env, ROOT);
  command.defer(() => processes.stop());
  let status = 0;
  async function work() {
    for (let name; (name = left.shift());) {
      const start = Date.now();
      const log = path.join(FOLDER, `${name}.log`);
      fs.rmSync(log, { force: true });
      const code = await exitStatus(
        processes.serve(process.execPath, ["sandbox/bootstrap.js", "mocha", "--no-color", fileOf(name)], log),
      );
      const skipped = /^ +(\d+) pending$/m.exec(fs.readFileSync(log, "utf8"))?.[1];
      const outcome = code !== 0 ? "failed" : skipped ? `${skipped} skipped` : "passed";
      if (outcome === "passed") fs.writeFileSync(proofOf(name), name);
      console.log(`${name}: ${outcome}, ${Math.round((Date.now() - start) / 1000)} s`);
      if (code !== 0) status = 1;
    }
  }
  await Promise.all([work(), work()]);
  return status;
});
