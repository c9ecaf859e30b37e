/**
 * PEM as Linkerd's Go programs read it. `pem.ts` forgives what people paste, because components rewrite it; text that
 * reaches the cluster as it stands gets no such help.
 */
import { PemError, type PrivateKey, readPem, readPrivateKey } from "./pem";
import { type Certificate, readCertificates } from "./x509";

const BLOCK = /(?<=^|\n)-----BEGIN ([A-Z0-9 ]+)-----[ \t]*\r?\n[A-Za-z0-9+/=\s]*\n-----END \1-----[ \t]*(?:\r?\n|$)/g;

/** What follows the last block. */
function requireLayout(text: string): string {
  const blocks = [...text.matchAll(BLOCK)];
  const last = blocks.at(-1);
  if (!last || blocks.length !== readPem(text).length) {
    throw new PemError("has a BEGIN or END line that is indented or shares its line. Put each on a line of its own.");
  }
  return text.slice(last.index + last[0].length);
}

export function loadCertificates(text: string): [Certificate, ...Certificate[]] {
  const certificates = readCertificates(text);
  if (requireLayout(text) !== "") {
    throw new PemError("has a blank line or other text after its last certificate, which Linkerd refuses. Trim it.");
  }
  return certificates;
}

export function loadPrivateKey(text: string): PrivateKey {
  const privateKey = readPrivateKey(text);
  requireLayout(text);
  const first = readPem(text)[0]!.label;
  if (first !== privateKey.label) {
    throw new PemError(`starts with a block of ${first}, and Linkerd reads only the first. Keep only the key's block.`);
  }
  const type = privateKey.key.asymmetricKeyType;
  if (type !== "ec" && type !== "rsa")
    throw new PemError(`is a key of type ${type}. Linkerd loads ECDSA and RSA only.`);
  return privateKey;
}
