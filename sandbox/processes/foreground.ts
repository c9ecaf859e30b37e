import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { afterExit } from "./cleanup";
import { family, killFamily } from "./tree";

const POLL_MS = 250;

/**
 * Starts a child that shares this process's terminal, which a session of its own would take from it. What it starts
 * is therefore followed by polling, and ended with it.
 */
export function spawnOnTerminal(command: string, args: readonly string[], options: SpawnOptions): ChildProcess {
  const child = spawn(command, args, options);
  if (child.pid === undefined) return child;
  let members = family(({ pid }) => pid === child.pid).map(({ id }) => id);
  let withdraw = afterExit({ processes: members });
  const timer = setInterval(() => {
    members = family(({ id }) => members.includes(id)).map(({ id }) => id);
    const previous = withdraw;
    withdraw = afterExit({ processes: members });
    previous();
  }, POLL_MS);
  return child.once("exit", () => {
    clearInterval(timer);
    killFamily(({ id }) => members.includes(id));
    withdraw();
  });
}
