import * as fs from "node:fs";
import * as path from "node:path";
import type { Files } from "./mounts";

/**
 * Lays files out as a kubelet does: each name links through `..data`, which is swapped in one step. Linkerd reloads
 * a certificate only when that link is created anew.
 */
export function writeVolume(dir: string, files: Files): void {
  fs.mkdirSync(dir, { recursive: true });
  const inDir = (...names: string[]): string => path.join(dir, ...names);
  const entries = Object.entries(files);
  const holds = ([name, text]: [string, string]): boolean =>
    fs.existsSync(inDir(name)) && fs.readFileSync(inDir(name), "utf8") === text;
  if (entries.every(holds)) return;

  const version = fs.mkdtempSync(inDir("..version-"));
  for (const [name, text] of entries) fs.writeFileSync(path.join(version, name), text, { mode: 0o600 });
  fs.symlinkSync(path.basename(version), inDir("..data_tmp"));
  fs.renameSync(inDir("..data_tmp"), inDir("..data"));
  for (const [name] of entries) if (!fs.existsSync(inDir(name))) fs.symlinkSync(`..data/${name}`, inDir(name));
}
