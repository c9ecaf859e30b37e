/** Temporary Pulumi projects, which live and end with a sandbox. */
import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { ROOT, STACKS_DIR } from "./paths";
import type { Workspace } from "./workspace";
import { Stack } from "./stack";
import { SALT, stackFiles, useSandboxPassphrase } from "./stack-files";

/** The arguments that run both policy packs. */
export const PACKS = ["linkerd-ha", "linkerd-pki"].flatMap((pack) => [
  "--policy-pack",
  path.join(ROOT, "policies", pack),
]);

export interface StackOptions {
  /** JavaScript source. The default is an empty program. */
  readonly program?: string;
  /** The default is `test`. */
  readonly project?: string;
  /** The default is a name that no other stack has. */
  readonly stack?: string;
  readonly config?: Readonly<Record<string, unknown>>;
  /** Further files by relative path. They may replace Pulumi.yaml. */
  readonly files?: Readonly<Record<string, string>>;
}

let stackCount = 0;

/** A new project in which this package, and every package that it has installed, can be required. */
export async function createStack(sandbox: Workspace, options: StackOptions = {}): Promise<Stack> {
  const { program = "", project = "test", stack: name = `stack-${++stackCount}`, config = {} } = options;
  const dir = projectDir(sandbox);
  const files = {
    "Pulumi.yaml": YAML.stringify({ name: project, runtime: { name: "nodejs", options: { typescript: false } } }),
    [`Pulumi.${name}.yaml`]: YAML.stringify({ encryptionsalt: SALT }),
    "package.json": JSON.stringify({ name: project, main: "index.js" }),
    "index.js": program,
    ...options.files,
  };
  for (const [file, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, file)), { recursive: true });
    fs.writeFileSync(path.join(dir, file), text);
  }
  fs.mkdirSync(path.join(dir, "node_modules", "@meshwright"), { recursive: true });
  fs.symlinkSync(ROOT, path.join(dir, "node_modules", "@meshwright", "linkerd"));

  const stack = new Stack(sandbox, dir, project, name, path.join(dir, `Pulumi.${name}.yaml`));
  stack.configure(config);
  await stack.succeed("stack", "init", name);
  return stack;
}

/** A copy of the checkout's own project. A second copy of the same stack in one sandbox shares the first's state. */
export async function repoStack(
  sandbox: Workspace,
  name: string,
  config: Readonly<Record<string, unknown>> = {},
): Promise<Stack> {
  requireStack(name);
  const dir = projectDir(sandbox);
  for (const entry of ["Pulumi.yaml", "package.json", "stacks", "dist"]) {
    fs.cpSync(path.join(ROOT, entry), path.join(dir, entry), { recursive: true });
  }
  const project = (YAML.parse(fs.readFileSync(path.join(dir, "Pulumi.yaml"), "utf8")) as { name: string }).name;
  const file = path.join(dir, "stacks", `Pulumi.${name}.yaml`);
  useSandboxPassphrase(file);

  const stack = new Stack(sandbox, dir, project, name, file);
  stack.configure(config);
  await stack.succeed("stack", "select", "--create", name);
  return stack;
}

export function requireStack(name: string): void {
  const names = stackFiles().map(({ stack }) => stack);
  if (names.includes(name)) return;
  throw new Error(`There is no stack "${name}" in ${STACKS_DIR}. Use one of: ${names.join(", ")}.`);
}

/** Node finds the checkout's packages one level up, which leaves each project a node_modules of its own. */
function projectDir({ dir }: Workspace): string {
  const parent = path.join(dir, "projects");
  if (fs.mkdirSync(parent, { recursive: true })) {
    fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(parent, "node_modules"));
  }
  return fs.mkdtempSync(path.join(parent, "project-"));
}
