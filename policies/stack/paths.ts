import { parsePath, type Path } from "../../core/paths";
import type { Resource } from "./resources";

/** Whether the resource writes this field only when it creates the object. */
export function ignores({ ignoreChanges }: Resource, ...path: Path): boolean {
  return ignoreChanges.some((text) =>
    parsePath(text).every((step, index) => index < path.length && (step === "*" || step === path[index])),
  );
}
