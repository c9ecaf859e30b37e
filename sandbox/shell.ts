/** `npm run sandbox -- [CMD…]`: runs a command, or a shell, against a throwaway cluster. */
import type { SpawnOptions } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { isatty } from "node:tty";
import { runCommand } from "./command";
import { ROOT } from "./paths";
import { exitStatus } from "./processes";
import { spawnOnTerminal } from "./processes/foreground";
import { type Sandbox, startSandbox } from "./sandbox";
import { stackFiles, useSandboxPassphrase } from "./stack-files";
import { onPath } from "./toolchain/steps";

/** How long a command gets to end by itself after a signal that asks for it. */
const GRACE_MS = 10_000;

/** Without the user's start-up files, which may point KUBECONFIG back at a real cluster. */
function defaultShell(): string[] {
  return onPath("bash") ? ["bash", "--noprofile", "--norc"] : ["sh"];
}

/** Pulumi writes to a stack's file, so the command works on a copy. That shares the checkout's packages. */
function copyCheckout(copy: string): void {
  const filter = (from: string, to: string): boolean => {
    if (path.basename(from) !== "node_modules") return path.basename(from) !== ".git";
    fs.symlinkSync(from, to);
    return false;
  };
  fs.cpSync(ROOT, copy, { recursive: true, filter });
}

async function createStacks(sandbox: Sandbox, cwd: string): Promise<void> {
  const stacks = stackFiles(path.join(cwd, "stacks"));
  const init = async ({ stack, file }: (typeof stacks)[number]): Promise<void> => {
    try {
      useSandboxPassphrase(file);
      const { code, output } = await sandbox.run("pulumi", ["stack", "init", "--no-select", stack], { cwd });
      if (code !== 0) throw new Error(output.trim());
    } catch (error) {
      // The command may have no use for this stack.
      console.error(`The sandbox has no stack ${stack}: ${(error as Error).message}`);
    }
  };
  // The first one also sets up the backend.
  for (const batch of [stacks.slice(0, 1), stacks.slice(1)]) await Promise.all(batch.map(init));
}

runCommand(async (command) => {
  const [program = "", ...args] = process.argv.length > 2 ? process.argv.slice(2) : defaultShell();
  const sandbox = await startSandbox();
  command.defer(sandbox.stop);
  const copy = path.join(sandbox.dir, "checkout");
  copyCheckout(copy);
  await createStacks(sandbox, copy);
  const caller = process.env.INIT_CWD ?? process.cwd();
  const cwd = `${caller}/`.startsWith(`${ROOT}/`) ? path.join(copy, path.relative(ROOT, caller)) : caller;

  const onTerminal = isatty(0);
  const env = { ...sandbox.env, PS1: "(sandbox) $ " };
  const options: SpawnOptions = { cwd, env, stdio: "inherit" };
  const child = onTerminal ? spawnOnTerminal(program, args, options) : sandbox.spawn(program, args, options);
  child.on("error", (error) => console.error(`Cannot run ${program}: ${error.message}`));
  command.onSignal = (signal) => {
    // The terminal has sent Ctrl-C to the command itself, which may well carry on, as a shell does.
    if (onTerminal && signal === "SIGINT") return;
    child.kill(signal);
    setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
  };
  return exitStatus(child);
});
