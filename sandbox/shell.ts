/** `npm run sandbox -- [CMD…]`: runs a command, or a shell, against a throwaway cluster. */
import type { SpawnOptions } from "node:child_process";
import { isatty } from "node:tty";
import { runCommand } from "./command";
import { ROOT } from "./paths";
import { exitStatus } from "./processes";
import { spawnOnTerminal } from "./processes/foreground";
import { lendSalt } from "./salt";
import { type Sandbox, startSandbox } from "./sandbox";
import { PASSPHRASE } from "./stack-files";
import { onPath } from "./toolchain/steps";

/** How long a command gets to end by itself after a signal that asks for it. */
const GRACE_MS = 10_000;

/** Without the user's start-up files, which may point KUBECONFIG back at a real cluster. */
function defaultShell(): string[] {
  return onPath("bash") ? ["bash", "--noprofile", "--norc"] : ["sh"];
}

async function createStacks(sandbox: Sandbox, stacks: readonly string[]): Promise<void> {
  const init = async (stack: string): Promise<void> => {
    const { code, output } = await sandbox.run("pulumi", ["stack", "init", "--no-select", stack], { cwd: ROOT });
    // The command may have no use for this stack, or may be the one that mends it.
    if (code !== 0) console.error(`The sandbox has no stack ${stack}: ${output.trim()}`);
  };
  // The first one also sets up the backend.
  for (const batch of [stacks.slice(0, 1), stacks.slice(1)]) await Promise.all(batch.map(init));
}

runCommand(async (command) => {
  const [program = "", ...args] = process.argv.length > 2 ? process.argv.slice(2) : defaultShell();
  const sandbox = await startSandbox();
  const loan = await lendSalt();
  command.defer(async () => {
    for (const file of await loan.end()) {
      console.error(`${file} holds a secret under the sandbox's passphrase, "${PASSPHRASE}". Do not commit it.`);
    }
  });
  command.defer(sandbox.stop);
  await createStacks(sandbox, loan.stacks);

  const onTerminal = isatty(0);
  const env = { ...sandbox.env, PS1: "(sandbox) $ " };
  const options: SpawnOptions = { cwd: process.env.INIT_CWD ?? process.cwd(), env, stdio: "inherit" };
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
