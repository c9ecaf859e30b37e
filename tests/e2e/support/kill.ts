import assert from "node:assert/strict";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { succeed } from "./checkout";

/** Kills an update and all that it started at the first line of progress that matches, and recovers as the manual says. */
export async function killUpdate(sandbox, stack, line) {
  const args = ["up", "--yes", "--skip-preview", "--non-interactive", "--color=never"];
  const child = sandbox.spawn("pulumi", args, { cwd: stack.dir, stdio: ["ignore", "pipe", "ignore"] });
  const exit = once(child, "exit");
  const printed = [];
  for await (const text of createInterface(child.stdout)) {
    printed.push(text);
    if (!line.test(text)) continue;
    process.kill(-child.pid, "SIGKILL");
    break;
  }
  assert.equal((await exit)[1], "SIGKILL", `The update ended before ${line}:\n${printed.join("\n")}`);
  await sleep(500);
  const backend = fileURLToPath(sandbox.env.PULUMI_BACKEND_URL);
  await succeed(sandbox, backend, "find", ".pulumi", "-name", "*.attrs", "-empty", "-delete");
  await stack.succeed("cancel", "--yes");
  await stack.succeed("refresh", "--yes", "--skip-preview", "--clear-pending-creates");
}
