import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { ROOT } from ".";

/** Under `npm test` these name the checkout, and an inner npm would obey them. */
export const OUTSIDE_NPM = { npm_config_local_prefix: undefined, npm_config_ignore_scripts: undefined };

/** Runs a command that must succeed, and returns its standard output. */
export async function succeed(sandbox, cwd, command, ...args) {
  const { code, stdout, output } = await sandbox.run(command, args, { cwd, env: OUTSIDE_NPM });
  assert.equal(code, 0, output);
  return stdout;
}

/** The checkout's files as they are now, committed or not. */
export function checkoutFiles() {
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  return execFileSync("git", list, { cwd: ROOT, encoding: "utf8" })
    .split("\0")
    .filter((file) => file && fs.existsSync(path.join(ROOT, file)));
}

/** A new repository with those files. Like a fresh clone, it has no build. */
export async function commitCheckout(sandbox, parent = sandbox.dir) {
  const folder = path.join(parent, "linkerd");
  for (const file of checkoutFiles()) fs.cpSync(path.join(ROOT, file), path.join(folder, file));
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"].flatMap((s) => ["-c", s]);
  for (const step of [["init"], ["add", "."], ["commit", "--no-verify", "-m", "Checkout"]]) {
    await succeed(sandbox, folder, "git", ...settings, ...step);
  }
  return folder;
}

/** The package as it was last built. */
export async function packTarball(workspace, folder = workspace.dir) {
  const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder];
  return path.join(folder, (await succeed(workspace, ROOT, "npm", ...pack)).trim());
}

/** What the manual calls `PACKAGE`: the tarball, or under `PACKAGE_FROM=git` a git URL. */
export const packageToInstall = async (workspace, folder = workspace.dir) =>
  process.env.PACKAGE_FROM === "git"
    ? `git+file://${await commitCheckout(workspace, folder)}`
    : packTarball(workspace, folder);

/** The stack's program becomes that of a build, with the libraries in `node_modules` beside it. */
export function runWith(stack, build) {
  for (const name of ["dist", "node_modules"]) fs.rmSync(path.join(stack.dir, name), { recursive: true, force: true });
  fs.cpSync(path.join(build, "dist"), path.join(stack.dir, "dist"), { recursive: true });
  fs.symlinkSync(path.join(build, "node_modules"), path.join(stack.dir, "node_modules"));
}
