/** Certificates byte by byte, since libraries will not write the odd ones. */
import { constants, generateKeyPairSync, sign } from "node:crypto";
import { ObjectIdentifier } from "asn1js";
import { writePem } from "../../../core/pki/pem";

export const hex = (text) => Buffer.from(text, "hex");
export function der(tag, ...parts) {
  const content = Buffer.concat(parts.filter((part) => part !== undefined).map((part) => Buffer.from(part)));
  const { length } = content;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), content]);
}
export const sequence = (...parts) => der(0x30, ...parts);
export const oid = (value) => Buffer.from(new ObjectIdentifier({ value }).toBER());
export const [TRUE, NULL] = [hex("0101ff"), hex("0500")];
export const extension = (id, value, critical = undefined) => sequence(oid(id), critical, der(0x04, value));
export const nameOf = (text, tag = 0x0c) => sequence(der(0x31, sequence(oid("2.5.4.3"), der(tag, text))));

const keys = new Map();
/** `P-256`, `secp256k1`, `RSA-2048` or `ed25519`. Each place has its own. */
export function keyOf(kind, place) {
  const [type, options] = kind.startsWith("RSA")
    ? ["rsa", { modulusLength: Number(kind.slice(4)) }]
    : [kind === "ed25519" ? kind : "ec", { namedCurve: kind }];
  const id = type === "rsa" ? kind : kind + place;
  if (!keys.has(id)) keys.set(id, generateKeyPairSync(type, options));
  return keys.get(id);
}

function algorithmOf(type, hash, salt) {
  if (type === "ed25519") return sequence(oid("1.3.101.112"));
  if (type === "ec")
    return sequence(oid(`1.2.840.10045.4.${{ sha1: 1, sha224: 3.1, sha256: 3.2, sha384: 3.3, sha512: 3.4 }[hash]}`));
  if (!salt) return sequence(oid(`1.2.840.113549.1.1.${{ md5: 4, sha1: 5, sha256: 11, sha384: 12 }[hash]}`), NULL);
  const sha256 = sequence(oid("2.16.840.1.101.3.4.2.1"), NULL);
  const mask = sequence(oid("1.2.840.113549.1.1.8"), sha256);
  return sequence(
    oid("1.2.840.113549.1.1.10"),
    sequence(der(0xa0, sha256), der(0xa1, mask), der(0xa2, der(2, [salt]))),
  );
}

const time = (days, tag = 0x17) =>
  der(
    tag,
    new Date(Date.now() + days * 86_400_000)
      .toISOString()
      .replace(/[-:T]|\.\d+/g, "")
      .slice(tag === 0x17 ? 2 : 0),
  );

/** `extensions` go by a name, so that an oddity can replace or drop a usual one. */
export function build(place, parent, options) {
  const { key = "P-256", name = nameOf(place), version = 2, serial = "01", starts = -1, days = 400 } = options;
  const { timeTag, extensions, uniqueId, spki = (bytes) => bytes, wrap = (bytes) => bytes } = options;
  const pair = keyOf(key, place);
  const signer = parent ?? { pair, name, options };
  const { hash = options.hash ?? "sha256", salt } = signer.options.signs ?? {};
  const type = signer.pair.privateKey.asymmetricKeyType;
  const algorithm = algorithmOf(type, hash, salt);
  const body = sequence(
    version === 0 ? undefined : der(0xa0, der(2, [version])),
    der(2, hex(serial)),
    options.innerAlgorithm ?? algorithm,
    options.issuerName?.(signer.place ?? place) ?? signer.name,
    sequence(time(starts, timeTag), time(days, timeTag)),
    name,
    spki(pair.publicKey.export({ type: "spki", format: "der" })),
    uniqueId,
    version === 0 ? undefined : der(0xa3, sequence(...Object.values(extensions))),
  );
  const padding = salt && { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: salt };
  const signature = sign(type === "ed25519" ? null : hash, body, { key: signer.pair.privateKey, ...padding });
  const whole = wrap(sequence(body, algorithm, der(3, [0], signature)));
  return { place, pair, name, options, pem: `${writePem({ label: "CERTIFICATE", der: whole })}\n` };
}
