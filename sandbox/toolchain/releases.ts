/** Earlier commits of this package, each built once. */
import * as fs from "node:fs";
import * as path from "node:path";
import { ROOT } from "../paths";
import { ensure } from "./install";
import { execute, npm } from "./steps";

/** The whole hash. Undefined in a shallow clone that lacks the commit, and outside a repository. */
export function findCommit(revision: string): Promise<string | undefined> {
  return execute("git", ["rev-parse", "--verify", `${revision}^{commit}`], { cwd: ROOT }).catch(() => undefined);
}

/**
 * A folder with the commit's `dist`, and in `node_modules` the libraries of its own lock file. Pulumi's SDKs are left
 * out: they are the program's to bring.
 */
export function builtCommit(hash: string): Promise<string> {
  async function install(dir: string): Promise<void> {
    const archive = path.join(dir, "source.tar");
    await execute("git", ["archive", "--output", archive, hash], { cwd: ROOT });
    await execute("tar", ["-xf", archive, "-C", dir]);
    await npm(dir, "ci", "--include=dev", "--prefer-offline");
    await npm(dir, "run", "build");
    await npm(dir, "prune", "--omit=dev", "--omit=peer");
    for (const unused of [archive, path.join(dir, "node_modules", "@pulumi")])
      fs.rmSync(unused, { recursive: true, force: true });
  }
  return ensure({
    name: `commit-${hash.slice(0, 7)}`,
    folder: ".",
    advice: "let npm reach its registry",
    routes: [{ description: "building from Git", expectedTime: "about a minute", recipe: hash, install }],
  });
}
