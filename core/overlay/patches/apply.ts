/** Applies an overlay's `patches`, in order, each to the result of the one before. */
import { PLACEHOLDER } from "../../args/stand-ins";
import { describeObject, isRecord, type Manifest } from "../../kubernetes/manifest";
import { InputError, type Problem, refuse } from "../../problems";
import type { Entry, Inventory } from "../inventory";
import { kindOf } from "../kinds";
import { MOST_PROBLEMS } from "../limits";
import { copyOf } from "../paths";
import { objectProblems } from "../schema";
import { fieldType, isBuiltIn, TEXT_MAP, typeOf } from "../text-fields";
import { Fault } from "../yaml/fault";
import { plainValue } from "../yaml/values";
import { keysOf, type Operation, Operator } from "./operations";
import { draftOf, type Part, type ReadFile, readPatch } from "./read";
import { merged } from "./strategic";
import { matcherOf } from "./target";
import { Misfit, type Patch, type PatchOptions } from "./types";

export function applyPatches(
  inventory: Inventory,
  patches: readonly Patch[],
  { warn, readFile }: { warn: (message: string) => void; readFile?: ReadFile },
): Problem[] {
  const problems: Problem[] = [];
  const attempt = (action: () => void): void => {
    try {
      if (problems.length <= MOST_PROBLEMS) action();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems.slice(0, MOST_PROBLEMS + 1));
    }
  };
  patches.forEach((patch, index) =>
    attempt(() => {
      const at = `patches[${index}]`;
      const { isOperations, parts } = readPatch(patch, at, readFile);
      const change = (entry: Entry, part: Part): void => {
        const result = isOperations ? operated(entry, parts) : mergedInto(entry, part, patch.options);
        if (result === undefined) entry.removedBy = at;
        else inventory.replace(entry, checked(result, `${at}, applied to ${entry.label}`));
      };
      if (!patch.target) return parts.forEach((part) => attempt(() => change(namedBy(part, inventory), part)));
      const targets = inventory.entries.filter(matcherOf(patch.target));
      if (targets.length === 0) {
        warn(`The target of ${at} matches nothing. Give names and namespaces as the manifests have them.`);
      }
      for (const entry of targets.filter(({ removedBy }) => !removedBy)) attempt(() => change(entry, parts[0]!));
    }),
  );
  return problems;
}

/** The object that a strategic merge patch without a target is for. */
function namedBy({ value, place }: Part, inventory: Inventory): Entry {
  const wanted = draftOf(value) as Manifest;
  const { name, namespace } = wanted.metadata;
  const entry = inventory.find(kindOf(wanted), name, namespace || "default");
  if (entry?.object.apiVersion === wanted.apiVersion && !entry.removedBy) return entry;
  const message = entry?.removedBy
    ? `is for ${entry.label}, which ${entry.removedBy} removes. Drop one of the two.`
    : `${describeObject({ kind: wanted.kind, metadata: { name } })} of ${wanted.apiVersion} matches nothing` +
      `${namespace ? ` in ${namespace}` : ""}. ${inventory.adviceOn(wanted.kind, name)}`;
  throw new InputError("Overlay", [{ path: place, message }]);
}

/** Runs one part of a patch. `settle` gives one of its values as a field of that type has it. */
function running<T>(
  { source, place }: Part,
  { label }: Entry,
  action: (settle: (value: unknown, type: string | undefined, path?: string[]) => unknown) => T,
): T {
  try {
    return action((value, type, path) => {
      const problems: Problem[] = [];
      const note = (line: number | undefined, message: string): void =>
        void problems.push({ path: `${line ? `${source}:${line}` : place} (${label})`, message });
      const plain = plainValue(value, type, note, path);
      refuse("Overlay", problems);
      return plain;
    });
  } catch (error) {
    if (!(error instanceof Misfit || error instanceof Fault)) throw error;
    throw new InputError("Overlay", [{ path: `${place} (${label})`, message: error.message }]);
  }
}

function operated(entry: Entry, parts: readonly Part[]): unknown {
  const operator = new Operator(copyOf(entry.object));
  for (const part of parts) {
    const operation = part.value as Operation;
    const keys = keysOf(operation.path);
    // A list has the type of its items.
    const type = keys.reduce<string | undefined>(
      (outer, key) => fieldType(outer, key) ?? (/^(-|-?\d+)$/.test(key) ? outer : undefined),
      typeOf(entry.object),
    );
    const steps = keys.map((key) => `.${key}`);
    // In a preview, an unknown map of labels stands as a map with a placeholder for its key.
    const value = operation.value === PLACEHOLDER && type === TEXT_MAP ? { [PLACEHOLDER]: "" } : operation.value;
    running(part, entry, (settle) => operator.apply({ ...operation, value: settle(value, type, steps) }));
  }
  return operator.object;
}

/** Undefined if the patch deletes the object. */
function mergedInto(entry: Entry, part: Part, options: PatchOptions = {}): unknown {
  const { object } = entry;
  const type = typeOf(object);
  // Kustomize has no schema for a custom kind, and so replaces all of its lists.
  const shape = { type: isBuiltIn(entry.kind) ? type : undefined };
  const result = running(part, entry, (settle) => merged(object, settle(part.value, type), shape)) as Manifest;
  if (result === undefined) return undefined;
  const { name, namespace } = object.metadata;
  const metadata = { ...result.metadata, name: (options.allowNameChange && result.metadata?.name) || name, namespace };
  if (namespace === undefined) delete metadata.namespace;
  const kind = (options.allowKindChange && result.kind) || object.kind;
  return { ...result, apiVersion: object.apiVersion, kind, metadata };
}

/** The result of a patch, if it is still an object. */
function checked(result: unknown, place: string): Manifest {
  refuse("Overlay", objectProblems(result, place));
  const { metadata } = result as Manifest;
  if (!isRecord(metadata.annotations) || Object.keys(metadata.annotations).length === 0) delete metadata.annotations;
  return result as Manifest;
}
