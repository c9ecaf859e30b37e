import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const HEARTBEAT_MS = 5_000;
const ABANDONED_MS = 60_000;

export function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Runs `work` while no other process holds `file`. The lock of a process that died is taken over. */
export async function withLock<T>(file: string, work: () => T | Promise<T>, onWait?: () => void): Promise<T> {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  for (let first = true; !acquire(file); first = false) {
    if (first) onWait?.();
    await sleep(100);
  }
  const heartbeat = setInterval(() => fs.lutimes(file, new Date(), new Date(), () => {}), HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    fs.rmSync(file, { force: true });
  }
}

function acquire(file: string): boolean {
  try {
    // A link comes into being together with its content, so a lock always names its holder.
    fs.symlinkSync(String(process.pid), file);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  if (!isAbandoned(file)) return false;
  fs.rmSync(file, { force: true });
  return acquire(file);
}

/** The age matters because a process ID is reused after a restart. */
function isAbandoned(file: string): boolean {
  try {
    return !isRunning(Number(fs.readlinkSync(file))) || Date.now() - fs.lstatSync(file).mtimeMs > ABANDONED_MS;
  } catch {
    return false;
  }
}
