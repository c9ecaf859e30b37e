import { isRecord } from "./kubernetes/manifest";

const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";

/** A copy with each secret's value in its place, for Pulumi's RPC form and for a state exported with `--show-secrets`. */
export function revealed(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(revealed);
  // Resources and assets are instances of classes, and stay as they are.
  if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  if (value[SIGNATURE] === SECRET && !("ciphertext" in value)) {
    return revealed(typeof value.plaintext === "string" ? JSON.parse(value.plaintext) : value.value);
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, revealed(item)]));
}
