/** JSON 6902, with the liberties that Kustomize takes and that patches written for it rely on. */
import { applyOperation, JsonPatchError, type Operation as Standard, unescapePathComponent } from "fast-json-patch";
import { z } from "zod";
import { PLACEHOLDER } from "../../args/stand-ins";
import { isRecord, type Manifest } from "../../kubernetes/manifest";
import { MIB, YAML_LIMITS } from "../limits";
import { Misfit } from "./types";

const POINTER = 'use a path such as "/spec/replicas", with "~1" for a "/" in a key';
const pointer = z.string(POINTER).regex(/^(\/|$)/, POINTER);

export const operationSchema = z
  .object({
    op: z.enum(["add", "remove", "replace", "move", "copy", "test"]),
    path: pointer,
    from: pointer.optional(),
    value: z.unknown().optional(),
  })
  .refine(({ op, from }) => from !== undefined || !["move", "copy"].includes(op), {
    path: ["from"],
    message: `is required: ${POINTER}`,
  })
  .refine(({ op, value }) => value !== undefined || !["add", "replace", "test"].includes(op), {
    path: ["value"],
    message: "is required. Check its spelling and indentation.",
  });

export type Operation = z.infer<typeof operationSchema>;

export function keysOf(path: string): string[] {
  return path.split("/").slice(1).map(unescapePathComponent);
}

/** Applies operations to one object, in place but for an operation on the whole of it. */
export class Operator {
  private copied = 0;

  constructor(public object: Manifest) {
    // Kustomize keeps notes of its own there, so a patch may add an annotation to an object that has none.
    object.metadata.annotations ??= {};
  }

  apply({ op, path, from, value }: Operation): void {
    if (op === "move" || op === "copy") {
      const source = this.locate(from!);
      if (source.value === undefined) throw new Misfit(`${from} does not exist. Correct "from".`);
      if (op === "move") this.apply({ op: "remove", path: from! });
      return this.apply({ op: "add", path, value: op === "move" ? source.value : this.copy(source.value) });
    }
    const { exact, parent, value: present } = this.locate(path, op === "add");
    if (parent === PLACEHOLDER || (op === "test" && [present, value].includes(PLACEHOLDER))) return;
    if (op === "test" && present === undefined && value === null) return;
    if (op === "remove" && present === undefined) throw new Misfit(`${path} does not exist, so it cannot be removed.`);
    // A field that is not there yet can be replaced.
    const standard = { op: op === "replace" && isRecord(parent) ? "add" : op, path: exact, value } as Standard;
    try {
      this.object = applyOperation(this.object, standard, true).newDocument;
    } catch (error) {
      // The library's message shows the whole object.
      if (!(error instanceof JsonPatchError)) throw error;
      if (op === "test") throw new Misfit(`${path} does not have the value that the patch tests for.`);
      throw new Misfit(`${path} is not a place in its list. Count from 0, or add at the end with "-".`);
    }
  }

  /** `exact` is the path with each position counted from the start: -1 is a list's last. */
  private locate(path: string, isInsertion = false): { exact: string; parent: unknown; value: unknown } {
    let [exact, parent, value]: [string, unknown, unknown] = ["", undefined, this.object];
    const steps = path.split("/").slice(1);
    for (const [index, step] of steps.entries()) {
      // What a preview does not know stays unknown, whatever is done within it.
      if (value === PLACEHOLDER) return { exact, parent: value, value };
      if (typeof value !== "object" || value === null || step === "__proto__") {
        const escape = /\/(annotations|labels)\/[^/]+$/.test(exact) ? ' Write a "/" in a key as "~1".' : "";
        throw new Misfit(`the object has no map or list at ${exact}. Add that first, or correct the path.${escape}`);
      }
      const end = isInsertion && index === steps.length - 1 ? 1 : 0;
      const key = Array.isArray(value) && /^-\d+$/.test(step) ? String(value.length + end + Number(step)) : step;
      const name = unescapePathComponent(key);
      [exact, parent] = [`${exact}/${key}`, value];
      value = Object.prototype.propertyIsEnumerable.call(value, name) ? Reflect.get(value, name) : undefined;
    }
    return { exact, parent, value };
  }

  /** The total size of copies is limited, because each copy of a map into itself doubles the map. */
  private copy(value: unknown): unknown {
    const text = JSON.stringify(value);
    this.copied += text.length;
    if (this.copied <= YAML_LIMITS.aliasCharacters) return JSON.parse(text);
    throw new Misfit(`the patch copies more than ${YAML_LIMITS.aliasCharacters / MIB} MiB. Use fewer copies.`);
  }
}
