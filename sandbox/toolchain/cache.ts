import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { sha256 } from "../../core/pki/x509";
import { isRunning, withLock } from "../lock";

export function cacheDir(): string {
  const { SANDBOX_CACHE, XDG_CACHE_HOME } = process.env;
  return path.resolve(
    SANDBOX_CACHE || path.join(XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "meshwright-linkerd"),
  );
}

/** Where an install lies once it is complete. A changed recipe gets a new place, so checkouts can share the cache. */
export function entryPath(name: string, recipe: string): string {
  const digest = sha256(`${process.platform} ${process.arch} ${recipe}`);
  return path.join(cacheDir(), `${name}-${digest.slice(0, 12)}`);
}

/**
 * Has `install` fill a folder of its own, then publishes that folder as the link `entry`. An interrupted install is
 * thus never seen. A link instead of a rename, because a conda prefix cannot be moved.
 */
export async function fill(entry: string, install: (dir: string) => Promise<void>, onWait?: () => void): Promise<void> {
  const work = async (): Promise<void> => {
    if (fs.existsSync(entry)) return;
    removeRemains(entry);
    const dir = fs.mkdtempSync(`${entry}.${process.pid}.`);
    try {
      await install(dir);
      fs.symlinkSync(path.basename(dir), entry);
    } catch (error) {
      fs.rmSync(dir, { recursive: true, force: true });
      if (!fs.existsSync(entry)) throw error;
    }
  };
  await withLock(`${entry}.lock`, work, onWait);
}

function removeRemains(entry: string): void {
  const prefix = `${path.basename(entry)}.`;
  for (const name of fs.readdirSync(path.dirname(entry))) {
    const pid = name.startsWith(prefix) ? parseInt(name.slice(prefix.length)) : NaN;
    if (pid && !isRunning(pid)) fs.rmSync(path.join(path.dirname(entry), name), { recursive: true, force: true });
  }
  // A link whose folder was deleted.
  if (!fs.existsSync(entry)) fs.rmSync(entry, { force: true });
}
