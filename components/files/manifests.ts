import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Manifest } from "../../core/kubernetes/manifest";
import { checkSize, parseManifests } from "../../core/overlay/read-yaml";
import { InputError, type Problem, refuse, when } from "../../core/problems";
import { inProject } from "../run/engine";

const EMPTY = "holds no Kubernetes objects. Put them back, or take it out of base to delete those that it had.";
const MANIFEST_FILE = /^[^.].*\.(ya?ml|json)$/i;

/** The objects in these files and folders. One run reports the faults of all of them. */
export function readManifestFiles(subject: string, paths: readonly string[]): Manifest[] {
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
  // An empty file is what a failed command leaves, and taking it as it stands would delete its objects.
  const filled = <T>(path: string, found: T[]): T[] => (problems.push(...when(found.length === 0, path, EMPTY)), found);
  const manifests = paths
    .flatMap((path) => attempt(path, () => filled(path, filesAt(path))))
    .flatMap((file) => attempt(file, () => filled(file, readFile(file))));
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
