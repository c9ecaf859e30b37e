import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";

export const PEM_LIMIT_BYTES = 1024 * 1024;

/** PEM text that cannot be used. The message completes "this text ...", and never quotes it. */
export class PemError extends Error {}

/** The result of reading PEM text, or why the text cannot be used. */
export function tryPem<T>(read: () => T): { value?: T; fault?: string } {
  try {
    return { value: read() };
  } catch (error) {
    if (error instanceof PemError) return { fault: error.message };
    throw error;
  }
}

export interface PemBlock {
  readonly label: string;
  readonly der: Buffer;
}

const BOUNDARY = /-----(BEGIN|END) ([A-Z0-9 ]{1,40})-----/g;

/**
 * The blocks of PEM text as people paste it: any line ending or indentation, lines folded into one or written as
 * `\n`, and notes between blocks.
 */
export function readPem(text: string): PemBlock[] {
  if (Buffer.byteLength(text) > PEM_LIMIT_BYTES) {
    throw new PemError("is over the limit of 1 MiB. Give only the certificates or the key that this field needs.");
  }
  const boundaries = [...text.matchAll(BOUNDARY)];
  if (boundaries.length === 0) throw new PemError(whyNotPem(text));

  const blocks: PemBlock[] = [];
  for (let i = 0; i < boundaries.length; i += 2) {
    const [begin, end] = [boundaries[i]!, boundaries[i + 1]];
    const label = begin[2]!;
    if (begin[1] !== "BEGIN" || end?.[1] !== "END" || end[2] !== label) {
      throw new PemError(`has a ${label} block without its BEGIN or END line. Copy the whole file again.`);
    }
    const body = text.slice(begin.index + begin[0].length, end.index).replace(/\\[rn]|\s/g, "");
    if (label.startsWith("ENCRYPTED") || body.startsWith("Proc-Type:")) {
      throw new PemError("is encrypted. Decrypt it with `openssl pkey -in FILE`, and store the result as a secret.");
    }
    if (!/^[A-Za-z0-9+/]+={0,2}$/.test(body)) {
      throw new PemError(`has a ${label} block that is not base64. Copy the whole file again.`);
    }
    blocks.push({ label, der: Buffer.from(body, "base64") });
  }
  return blocks;
}

function whyNotPem(text: string): string {
  if (text.trim() === "") return "is empty. Give the contents of the PEM file.";
  if (isBase64Pem(text)) return "is PEM encoded as base64. Decode it with `base64 -d`, and give the PEM text itself.";
  return "has no -----BEGIN line. Give the contents of the PEM file, not its path.";
}

export function isBase64Pem(text: string): boolean {
  return Buffer.from(text, "base64").includes("-----BEGIN ");
}

/** One block in the one form that every reader of Linkerd's accepts, with no final newline. */
export function writePem({ label, der }: PemBlock): string {
  const lines = der.toString("base64").match(/.{1,64}/g) ?? [];
  return [`-----BEGIN ${label}-----`, ...lines, `-----END ${label}-----`].join("\n");
}

export interface PrivateKey {
  /** The block's label as given: `PRIVATE KEY` is PKCS#8, `EC PRIVATE KEY` is SEC1. */
  readonly label: string;
  readonly key: KeyObject;
  /** The key as PKCS#8, the only encoding that all of Linkerd's programs load. */
  readonly pkcs8Pem: string;
  /** Whether it was given with its curve's parameters in place of the name, as LibreSSL writes it. Go cannot load that. */
  readonly hadExplicitCurve: boolean;
}

const PRIME_FIELD = Buffer.from("06072a8648ce3d0101", "hex");

/** The one private key in the text. Other blocks, such as openssl's `EC PARAMETERS`, are passed over. */
export function readPrivateKey(text: string): PrivateKey {
  const blocks = readPem(text);
  const [block, ...others] = blocks.filter(({ label }) => label.endsWith("PRIVATE KEY"));
  if (!block) throw new PemError(`holds a ${blocks[0]!.label} block and no private key. Give the key's file.`);
  if (others.length > 0) throw new PemError(`holds ${others.length + 1} private keys. Give only the matching one.`);
  try {
    const given = createPrivateKey(writePem(block));
    const isEc = given.asymmetricKeyType === "ec";
    // OpenSSL believes the public half that stands in the file. Go works it out from the private one.
    if (isEc && !verify("sha256", block.der, createPublicKey(given), sign("sha256", block.der, given)))
      throw new Error();
    const hadExplicitCurve = isEc && block.der.includes(PRIME_FIELD);
    const key = hadExplicitCurve ? createPrivateKey({ key: given.export({ format: "jwk" }), format: "jwk" }) : given;
    const pkcs8Pem = key.export({ type: "pkcs8", format: "pem" }).toString();
    return { label: block.label, key, pkcs8Pem, hadExplicitCurve };
  } catch {
    throw new PemError(`has a ${block.label} block that cannot be read. Give a PKCS#8, SEC1 or PKCS#1 key, whole.`);
  }
}
