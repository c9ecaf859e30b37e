// Usage: npm run test:soak -- [NAME…]
// Runs the soaks, two at a time. One that has passed whole on this very code is not run again, so the command can resume.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { sha256 } from "../../core/pki/x509";
import { runCommand } from "../../sandbox/command";
import { ROOT } from "../../sandbox/paths";
import { Processes } from "../../sandbox/processes";

const git = (...args) => execFileSync("git", args, { cwd: ROOT, encoding: "utf8", maxBuffer: Infinity });

runCommand(async (command) => {
  const all = fs.readdirSync(__dirname).flatMap((file) => /^(.*)\.test\.ts$/.exec(file)?.[1] ?? []);
  const names = process.argv.length > 2 ? process.argv.slice(2) : all;
  const unknown = names.find((name) => !all.includes(name));
  if (unknown) throw new Error(`There is no soak "${unknown}". Use ${all.join(", ")}.`);

  const code = sha256(git("rev-parse", "HEAD^{tree}") + git("diff", "HEAD") + process.env.PACKAGE_FROM).slice(0, 12);
  const folder = path.join(ROOT, "node_modules/.cache/soaks", code);
  fs.mkdirSync(folder, { recursive: true });
  const left = names.filter((name) => !fs.existsSync(path.join(folder, `${name}.passed`)));
  console.log(`${names.length - left.length} of ${names.length} have passed on this code. Logs are in ${folder}.`);

  const processes = new Processes(process.env);
  command.defer(() => processes.stop());
  let status = 0;
  async function work() {
    for (let name; (name = left.shift());) {
      const start = Date.now();
      const args = ["sandbox/bootstrap.js", "mocha", "--no-color", `tests/soak/${name}.test.ts`];
      const { code, output } = await processes.run(process.execPath, args, { cwd: ROOT });
      const skipped = Number(/^ +(\d+) pending$/m.exec(output)?.[1] ?? 0);
      const outcome = code !== 0 ? "failed" : skipped > 0 ? `skipped-${skipped}` : "passed";
      fs.writeFileSync(path.join(folder, `${name}.${outcome}`), output);
      console.log(`${name}: ${outcome}, ${Math.round((Date.now() - start) / 1000)} s`);
      if (code !== 0) status = 1;
    }
  }
  await Promise.all([work(), work()]);
  return status;
});
