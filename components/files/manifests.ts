import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Manifest } from "../../core/kubernetes/manifest";
import { checkSize, parseManifests } from "../../core/overlay/read-yaml";
import { InputError, type Problem, refuse } from "../../core/problems";
import { inProject } from "../run/engine";

const MANIFEST_FILE = /^[^.].*\.(ya?ml|json)$/i;

/** The objects in these files and folders. One run reports the faults of all of them. */
export function readManifestFiles(subject: string, paths: readonly string[], warn: (text: string) => void): Manifest[] {
  const problems: Problem[] = [];
  const attempt = <T>(path: string, read: () => T[]): T[] => {
    try {
      return read();
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (error instanceof InputError) problems.push(...error.problems);
      else if (code === "ENOENT")
        problems.push({ path, message: `does not exist in ${inProject(".")}. Correct the path.` });
      else if (code) problems.push({ path, message: `cannot be read: ${message}` });
      else throw error;
      return [];
    }
  };
  const manifests = paths.flatMap((path) => {
    const before = problems.length;
    const found = attempt(path, () => filesAt(path)).flatMap((file) => attempt(file, () => readFile(file)));
    if (found.length === 0 && problems.length === before) warn(`${path} holds no Kubernetes objects.`);
    return found;
  });
  refuse(subject, problems);
  return manifests;
}

function filesAt(path: string): string[] {
  if (!statSync(inProject(path)).isDirectory()) return [path];
  const names = readdirSync(inProject(path)).filter((name) => MANIFEST_FILE.test(name));
  return names.sort().map((name) => join(path, name));
}

function readFile(file: string): Manifest[] {
  checkSize(statSync(inProject(file)).size, file);
  return parseManifests(readFileSync(inProject(file)), file);
}
