import * as yaml from "yaml";
import { isRecord, type Manifest } from "../kubernetes/manifest";
import { InputError, type Problem, refuse } from "../problems";
import { decodeText } from "../text";
import { manifestProblems } from "./schema";

export const MIB = 1024 * 1024;

/** What one file may hold. */
export const YAML_LIMITS = {
  bytes: 32 * MIB,
  /** The keys and values that aliases repeat, in characters. */
  aliasCharacters: 2 * MIB,
  depth: 100,
} as const;

/** Refuses a file that is too large, before it is read. */
export function checkSize(bytes: number, source: string): void {
  if (bytes <= YAML_LIMITS.bytes) return;
  const message = `has ${bytes} bytes, and the limit is ${YAML_LIMITS.bytes / MIB} MiB. Split it into several files.`;
  throw new InputError("Manifests", [{ path: source, message }]);
}

/**
 * The objects in a YAML or JSON stream, with empty documents skipped and `List` kinds opened.
 *
 * @param source names the stream in messages.
 * @throws InputError with every fault by line. It never shows the text, which may be a Secret's.
 */
export function parseManifests(content: string | Uint8Array, source = "YAML"): Manifest[] {
  checkSize(Buffer.byteLength(content), source);
  const text = (typeof content === "string" ? content : decode(content, source)).replace(/\r\n?/g, "\n");
  const lines = new yaml.LineCounter();
  const at = (offset: number): string => `${source}:${lines.linePos(offset).line}`;
  const problems: Problem[] = [];
  const manifests: Manifest[] = [];
  const converter = new Converter();
  // Files that were joined with `cat` have a byte-order mark at the start of each.
  const tokens = new yaml.Parser(lines.addNewLine).parse(text.replace(/^\uFEFF/gm, ""));
  const composer = new yaml.Composer({ schema: "core", uniqueKeys: false, resolveKnownTags: false });
  for (const { contents, errors, warnings } of composer.compose(tokens)) {
    // What follows a document's first fault is mostly its consequence.
    const fault = errors[0] ?? warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    try {
      if (fault) throw new Fault(fault.pos[0], wordingOf(fault, text));
      for (const object of itemsOf(converter.document(contents))) {
        problems.push(...manifestProblems(object, at(contents?.range[0] ?? 0)));
        manifests.push(object as Manifest);
      }
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      problems.push({ path: at(error.offset), message: error.message });
      if (converter.exhausted) break;
    }
  }
  refuse("Manifests", problems);
  return manifests;
}

/** YAML may be UTF-16, which is what `>` writes in Windows PowerShell. */
function decode(bytes: Uint8Array, source: string): string {
  try {
    return decodeText(bytes);
  } catch {
    throw new InputError("Manifests", [{ path: source, message: "is not valid Unicode text. Save it as UTF-8." }]);
  }
}

function wordingOf({ code, message, pos }: yaml.YAMLError, text: string): string {
  if (text.slice(...pos).includes("\u00a0")) return "has a non-breaking space. Replace it with an ordinary one.";
  if (code === "TAG_RESOLVE_FAILED") return 'has a tag that Kubernetes does not read. Quote text that starts with "!".';
  // Some of the parser's messages end with the text that it met.
  return `is not valid YAML: ${message.replace(/(: |(?<=escape sequence) ).*/s, "")}`;
}

function itemsOf(value: unknown): unknown[] {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap(itemsOf);
  if (!isRecord(value) || typeof value.kind !== "string" || !value.kind.endsWith("List")) return [value];
  const { apiVersion, kind, items } = value;
  if (!Array.isArray(items)) return kind === "List" && !items ? [] : [value];
  // The API server leaves these two out of the items of a `ConfigMapList`.
  const implied = kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) };
  return items.flatMap((item) => itemsOf(isRecord(item) ? { ...implied, ...item } : item));
}

class Fault extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

/** Turns nodes into values. The library's `toJS` counts aliases, not what they expand to, and searches for each. */
class Converter {
  private readonly anchors = new Map<string, yaml.ParsedNode>();
  private readonly targets = new Map<yaml.Alias, yaml.ParsedNode | undefined>();
  private repeated = 0;

  get exhausted(): boolean {
    return this.repeated > YAML_LIMITS.aliasCharacters;
  }

  document(root: yaml.ParsedNode | null): unknown {
    this.anchors.clear();
    this.targets.clear();
    return this.value(root, 0);
  }

  /** `via` is the alias that is being expanded. */
  private value(node: yaml.ParsedNode | null, depth: number, via?: yaml.Alias.Parsed): unknown {
    if (node === null) return null;
    const offset = (via ?? node).range[0];
    if (depth > YAML_LIMITS.depth) {
      throw new Fault(offset, `is nested more than ${YAML_LIMITS.depth} deep, or has an alias that contains itself.`);
    }
    if (via) this.repeated += 1 + (yaml.isScalar(node) ? node.source.length : 0);
    if (this.exhausted) {
      const limit = `${YAML_LIMITS.aliasCharacters / MIB} MiB`;
      throw new Fault(offset, `aliases expand to more than ${limit}. Use fewer, or split the file.`);
    }
    if (yaml.isAlias(node)) {
      if (!via) this.targets.set(node, this.anchors.get(node.source));
      const target = this.targets.get(node);
      if (!target) throw new Fault(offset, 'has an alias with no anchor before it. Quote text that starts with "*".');
      return this.value(target, depth + 1, via ?? node);
    }
    if (node.anchor && !via) this.anchors.set(node.anchor, node);
    if (yaml.isSeq(node)) return node.items.map((item) => this.value(item, depth + 1, via));
    return yaml.isMap(node) ? this.map(node.items, depth + 1, via) : scalarValue(node);
  }

  private map(
    pairs: yaml.Pair<yaml.ParsedNode, yaml.ParsedNode | null>[],
    depth: number,
    via?: yaml.Alias.Parsed,
  ): object {
    const own = new Map<string, unknown>();
    const merged: unknown[] = [];
    for (const { key, value } of pairs) {
      const keyValue = this.value(key, depth, via);
      if (typeof keyValue === "object" && !yaml.isScalar(key)) {
        throw new Fault(key.range[0], "has a key that is not text. Is this a template that was not rendered?");
      }
      // The key as it was typed, so that `1.10` stays.
      const name = yaml.isScalar(key) ? key.source : String(keyValue);
      if (own.has(name)) throw new Fault(key.range[0], 'repeats a key. Remove one, or add the "---" between objects.');
      const converted = this.value(value, depth, via);
      if (name !== "<<" || !yaml.isScalar(key) || key.type !== "PLAIN") own.set(name, converted);
      else if ([converted].flat().every(isRecord)) merged.push(...[converted].flat());
      else throw new Fault(key.range[0], '"<<" takes a map or a list of maps.');
    }
    // `fromEntries` keeps a key called `__proto__` as data.
    return Object.fromEntries([...merged.reverse().flatMap((map) => Object.entries(map as object)), ...own]);
  }
}

function scalarValue({ value, source, type, tag, range }: yaml.Scalar.Parsed): unknown {
  // Kubernetes' tools read integers as YAML 1.1 has them: `defaultMode: 0755` is octal.
  const digits = type === "PLAIN" && !tag && /^[-+]?\d[\d_]*$/.test(source) && source.replaceAll("_", "");
  const result = digits ? parseInt(digits, /^[-+]?0[0-7]+$/.test(digits) ? 8 : 10) : value;
  if (typeof result === "number" && !(Math.abs(result) <= Number.MAX_SAFE_INTEGER)) {
    throw new Fault(range[0], "has a number that cannot be kept exactly. Put it in quotes.");
  }
  return result;
}
