/**
 * PEM as Linkerd's Go programs read it. `pem.ts` forgives what people paste, because components rewrite it; text that
 * reaches the cluster as it stands gets no such help.
 */
import { PemError, type PrivateKey, readPem, readPrivateKey, writePem } from "./pem";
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
  if (readPem(text).some((block, index) => writePem(block) !== certificates[index]!.pem)) {
    throw new PemError("has a certificate with stray bytes, which Linkerd refuses. Rewrite it with `openssl x509`.");
  }
  return certificates;
}

/** A version, and then the algorithm as a SEQUENCE. */
const PKCS8_START = /^30([0-7].|81..|82....)02010.30/;

export function loadPrivateKey(text: string): PrivateKey {
  const privateKey = readPrivateKey(text);
  requireLayout(text);
  const { label: first, der } = readPem(text)[0]!;
  if (first !== privateKey.label) {
    throw new PemError(`starts with a block of ${first}, and Linkerd reads only the first. Keep only the key's block.`);
  }
  const type = privateKey.key.asymmetricKeyType;
  if (type !== "ec" && type !== "rsa")
    throw new PemError(`is a key of type ${type}. Linkerd loads ECDSA and RSA only.`);
  const fix = "Rewrite it with `openssl pkey`";
  if (privateKey.hadExplicitCurve)
    throw new PemError(
      `has explicit curve parameters, which Linkerd cannot load. ${fix} and \`-ec_param_enc named_curve\`.`,
    );
  if (PKCS8_START.test(der.toString("hex")) !== (first === "PRIVATE KEY"))
    throw new PemError(`is not in the encoding that its BEGIN line names. ${fix}.`);
  return privateKey;
}
