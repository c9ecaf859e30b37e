import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";

/** A holder that gives no sign of life for this long has died. */
const STALE_MS = 10_000;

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
  const options = { lockfilePath: file, realpath: false, stale: STALE_MS, update: 1000, onCompromised: () => {} };
  for (let first = true; ; first = false) {
    const release = await lock(file, options).catch((error) =>
      error.code === "ELOCKED" ? undefined : Promise.reject(error),
    );
    if (release) return Promise.resolve().then(work).finally(release);
    if (first) onWait?.();
    await sleep(100);
  }
}
