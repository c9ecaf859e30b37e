import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import * as path from "node:path";

export type Duty =
  { readonly session: number } | { readonly processes: readonly string[] } | { readonly folder: string };

let reaper: Socket | undefined;
let nextId = 0;

/** Has the duty done once this process has ended, in whatever way. Returns a function that withdraws it. */
export function afterExit(duty: Duty): () => void {
  const pipe = (reaper ??= startReaper());
  const id = nextId++;
  pipe.write(`${JSON.stringify({ id, duty })}\n`);
  return () => void pipe.write(`${JSON.stringify({ id })}\n`);
}

function startReaper(): Socket {
  // Detached, so that the Ctrl-C that ends its parent does not reach it.
  const child = spawn(process.execPath, [path.join(__dirname, "reaper.js")], {
    cwd: "/",
    detached: true,
    env: { ...process.env, NODE_OPTIONS: "" },
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.unref();
  return (child.stdin as Socket).unref().on("error", () => {});
}
