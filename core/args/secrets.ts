import { isRecord } from "../kubernetes/manifest";
import { quote } from "../problems";
import { rewritten } from "./structure";
import { isDeferred } from "./validate";

/** Pulumi needs these in clear. */
const IDENTITY = /^(|apiVersion|kind|metadata(\.(name|namespace))?)$/;
/** A value under one of these keys goes into an object under another: a JSON patch's, a label set's, or a list's. */
const MOVED = /^(value|pairs|\d+)$/;

/** Finds the parts of an object that come from secret args. */
export class Secrets {
  private readonly texts = new Set<string>();
  /** Numbers and booleans are too common to be known by their value alone, so their keys count too. A map's keys are secret. */
  private readonly others: { key: string; value: unknown }[] = [];

  /** `secrets` are the args by their paths. */
  constructor(secrets: Iterable<readonly [string, unknown]>) {
    for (const [path, secret] of secrets) {
      rewritten(secret, (value, below) => {
        const key = below.at(-1) ?? path.split(".").at(-1)!;
        if (typeof value === "string") return void (value && this.texts.add(value));
        if (value !== undefined && !Array.isArray(value)) this.others.push({ key, value });
      });
    }
  }

  has(value: unknown, path: readonly string[]): boolean {
    if (IDENTITY.test(path.join(".")) || isDeferred(value)) return false;
    if (typeof value === "string") return this.texts.has(value) || [...this.texts].some((text) => value.includes(text));
    return this.others.some(
      ({ key, value: secret }) => (key === path.at(-1) || MOVED.test(key)) && isFrom(value, secret),
    );
  }

  redacted(message: string): string {
    const quoted = [...this.texts].flatMap((text) => [JSON.stringify(text), quote(text)]);
    const numbers = this.others.flatMap(({ value }) => (typeof value === "number" ? String(value) : []));
    return quoted
      .reduce((text, secret) => text.replaceAll(secret, "[secret]"), message)
      .replace(/(?<![\w.])-?\d+(\.\d+)?(?!\w|\.\d)/g, (number) => (numbers.includes(number) ? "[secret]" : number));
  }
}

function isFrom(value: unknown, secret: unknown): boolean {
  if (!isRecord(secret)) return value === secret;
  const keys = Object.keys(secret);
  return isRecord(value) && keys.length > 0 && keys.every((key) => Object.hasOwn(value, key));
}
