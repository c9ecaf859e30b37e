/** From an entry of `patches` to its documents or operations. */
import { z } from "zod";
import { problemsOf } from "../../args/validate";
import { isRecord } from "../../kubernetes/manifest";
import { type Problem, refuse, when } from "../../problems";
import { copyOf } from "../paths";
import { readItems } from "../read-yaml";
import { nestingProblems } from "../schema";
import { typeOf } from "../text-fields";
import { isMap } from "../yaml/parse";
import { plainValue } from "../yaml/values";
import { operationSchema } from "./operations";
import type { Patch } from "./types";

/** One strategic merge patch, or one operation. Its scalars are settled once it is known which fields they go to. */
export interface Part {
  readonly value: Record<string, unknown>;
  /** The patch's file or entry. */
  readonly source: string;
  /** `source` with the line, as messages name it. */
  readonly place: string;
}

export interface PatchParts {
  readonly isOperations: boolean;
  readonly parts: readonly Part[];
}

export type ReadFile = (path: string) => string | Uint8Array;

const NOT_A_PATCH = "is not a patch. Give part of an object, or a list of operations with op and path.";
const identitySchema = z.object({
  apiVersion: z.string("give the object's, or give the patch a target"),
  kind: z.string("give the object's, or give the patch a target"),
  metadata: z.object(
    { name: z.string("give the object's, or give the patch a target"), namespace: z.string().nullish() },
    "give the object's name in it, or give the patch a target",
  ),
});

/** @throws InputError */
export function readPatch({ patch, path, target }: Patch, at: string, readFile?: ReadFile): PatchParts {
  const fail = (broken: unknown, message: string): void => refuse("Overlay", when(broken, at, message));
  fail(path && !readFile, "has a path, and applyOverlay reads no files. Give the text as patch, or pass readFile.");
  const parts = partsOf(path ? readFile!(path) : patch, path ?? `${at}.patch`);
  const isOperations = parts.some(({ value }) => ("op" in value || "path" in value) && !("kind" in value));
  fail(parts.length === 0, `${path ?? "patch"} is empty. Fill it, or remove this entry.`);
  fail(isOperations && !target, "has JSON 6902 operations, which name no object. Give it a target.");
  fail(!isOperations && target && parts.length > 1, "has a target and several patches. Give each an entry of its own.");

  const schema = isOperations ? operationSchema : target ? z.unknown() : identitySchema;
  const problems = parts.flatMap(({ value, place }): Problem[] => {
    if (value.sops) return [{ path: place, message: "is encrypted. Decrypt it first." }];
    const found = problemsOf(schema, draftOf(value));
    return found.map((problem) => ({ path: place, message: `${problem.path}: ${problem.message}` }));
  });
  refuse("Overlay", problems);
  return { isOperations, parts };
}

/** A part's value for a first look. Its scalars are judged later. */
export function draftOf(value: unknown): unknown {
  return plainValue(value, typeOf(value), () => {});
}

function partsOf(content: unknown, source: string): Part[] {
  const parts: Part[] = [];
  if (typeof content === "string" || content instanceof Uint8Array) {
    readItems(content, source, ({ value, line }, problems) => {
      // `draftOf` finds nesting past the limit.
      draftOf(value);
      if (isMap(value)) return void parts.push({ value, source, place: `${source}:${line}` });
      const isFileName = typeof value === "string" && /\.(ya?ml|json)$/.test(value);
      problems.push({
        path: `${source}:${line}`,
        message: isFileName ? "names a file. Give it as path." : NOT_A_PATCH,
      });
    });
    return parts;
  }
  refuse("Overlay", nestingProblems(content, source));
  return [copyOf(content)].flat().map((value, index) => {
    const place = Array.isArray(content) ? `${source}[${index}]` : source;
    refuse("Overlay", when(!isRecord(value), place, NOT_A_PATCH));
    return { value: value as Record<string, unknown>, source: place, place };
  });
}
