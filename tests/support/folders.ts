import fs from "node:fs";
import path from "node:path";

/** Everything below a folder by relative path: a file's text, or null for a folder. */
export function snapshot(folder) {
  const entries = fs.readdirSync(folder, { recursive: true }).sort();
  const read = (file) => (fs.statSync(file).isDirectory() ? null : fs.readFileSync(file, "utf8"));
  return Object.fromEntries(entries.map((entry) => [entry, read(path.join(folder, entry))]));
}
