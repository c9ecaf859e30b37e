import { readFileSync, statSync } from "node:fs";
import { checkSize } from "../core/overlay/limits";
import { InputError } from "../core/problems";
import { inProject } from "./run/engine";

/** The content of a patch's `path`. */
export function readPatchFile(path: string): Uint8Array {
  try {
    checkSize(statSync(inProject(path)).size, path);
    return readFileSync(inProject(path));
  } catch (error) {
    const { code, message: cause } = error as NodeJS.ErrnoException;
    if (!code) throw error;
    const advice: Record<string, string> = {
      ENOENT: `does not exist in ${inProject(".")}. Correct the patch's path.`,
      EISDIR: "is a folder. Give each patch file an entry of its own.",
    };
    throw new InputError("Overlay", [{ path, message: advice[code] ?? `cannot be read: ${cause}` }]);
  }
}
