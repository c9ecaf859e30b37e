/** Certificates that OpenSSL reads, and Go's `crypto/x509` does not. One of them spoils its whole file for Linkerd. */
import { isUtf8 } from "node:buffer";
import * as asn from "@peculiar/asn1-x509";
import { type Element, elementsOf } from "./der";
import type { Name } from "./name-constraints";
import type { Details, Unreadable } from "./types";

interface Parts {
  readonly whole: Element;
  readonly serial: Element;
  readonly names: readonly Element[];
  readonly publicKey: Element;
  readonly tbs: asn.TBSCertificate;
  readonly extensions: readonly asn.Extension[];
  readonly signatureAlgorithm: asn.AlgorithmIdentifier;
}

export function unreadableByGo(parts: Parts, details: Details): Unreadable | undefined {
  const always = structureFault(parts) ?? keyFault(parts) ?? extensionFault(parts, details);
  if (always) return { cause: always, isRecent: false };
  const cause = recentFault(parts, details);
  return cause ? { cause, isRecent: true } : undefined;
}

const isAscii = (bytes: Buffer): boolean => bytes.every((byte) => byte < 0x80);

/** The string types that a name may have, by tag. */
const STRINGS: Readonly<Record<number, (content: Buffer) => boolean>> = {
  0x0c: isUtf8,
  0x12: (content) => /^[\d ]*$/.test(content.toString("latin1")),
  0x13: (content) => /^[A-Za-z\d'-)+-/ :=?*&]*$/.test(content.toString("latin1")),
  0x14: () => true,
  0x16: isAscii,
  0x1e: (content) => content.length % 2 === 0,
};

function structureFault({ whole, names, tbs, signatureAlgorithm }: Parts): string | undefined {
  if (!whole.isStrict) return "is not in strict DER";
  if (!(tbs.version in asn.Version)) return `has the version ${tbs.version + 1}`;
  if (!tbs.signature.isEqual(signatureAlgorithm)) return "names two different signature algorithms";
  const values = names.flatMap(({ children }) => children!.flatMap((set) => set.children!.map((a) => a.children![1]!)));
  const isLegible = values.every(({ tag, content }) => STRINGS[tag]?.(content));
  return isLegible ? undefined : "has a name with a character that its string type does not allow";
}

const EC_KEY = "1.2.840.10045.2.1";
const RSA_KEY = "1.2.840.113549.1.1.1";
/** The OIDs of P-224, P-256, P-384 and P-521. */
const CURVES = /^(2a8648ce3d030107|2b8104002[123])$/;
const [NULL, OID, SEQUENCE] = [0x05, 0x06, 0x30];

function keyFault({ tbs, publicKey }: Parts): string | undefined {
  const { algorithm } = tbs.subjectPublicKeyInfo.algorithm;
  const [identifier, key] = publicKey.children!;
  const parameters = identifier!.children![1];
  if (algorithm === RSA_KEY && parameters?.tag !== NULL) return "has an RSA key without its NULL parameters";
  if (algorithm !== EC_KEY) return undefined;
  if (parameters?.tag !== OID)
    return "has explicit curve parameters (rewrite its key with `openssl ec -param_enc named_curve`)";
  if (!CURVES.test(parameters.content.toString("hex"))) return "has a key on a curve that is not one of NIST's";
  return key!.content[1] === 4 ? undefined : "has its key as a compressed point";
}

/** The tag that each extension which Go reads starts with, if it is no SEQUENCE. */
const READ = /^(2\.5\.29\.(14|15|17|19|30|31|32|33|35|36|37|54)|1\.3\.6\.1\.5\.5\.7\.1\.1)$/;
const TAGS: Readonly<Record<string, number>> = { "2.5.29.14": 0x04, "2.5.29.15": 0x03, "2.5.29.54": 0x02 };
const FULL_NAME = 0xa0;

function extensionFault({ extensions }: Parts, { names, constraints, pathLength }: Details): string | undefined {
  for (const [index, { extnID: id, extnValue }] of extensions.entries()) {
    if (extensions.findIndex(({ extnID }) => extnID === id) < index) return `has the extension ${id} twice`;
    if (!READ.test(id)) continue;
    const { tag, isStrict, children = [] } = elementsOf(Buffer.from(extnValue.buffer));
    if (!isStrict || tag !== (TAGS[id] ?? SEQUENCE)) return `has a malformed extension ${id}`;
    const points = id === asn.id_ce_cRLDistributionPoints ? children.map((point) => point.children![0]) : [];
    if (points.some((point) => point?.tag === FULL_NAME && point.children![0]!.tag !== FULL_NAME))
      return "has a CRL distribution point with a relative name";
  }
  if (pathLength! < 0) return "has a negative path length";
  const odd = names.find((name) => !isValidName(name));
  if (odd) return `has the malformed SAN ${JSON.stringify(odd.value)}`;
  const bases = constraints && [...constraints.permitted, ...constraints.excluded];
  if (bases?.length === 0) return "has empty name constraints";
  const base = bases?.find((name) => !isValidConstraint(name));
  return base && `has the malformed name constraint ${JSON.stringify(base.value)}`;
}

const DOMAIN = /^([!--/-~]+(\.[!--/-~]+)*)?$/;

function isValidName({ kind, value }: Name): boolean {
  if (kind === "ip") return value.length === 8 || value.length === 32;
  if (kind === "directory" || kind === "other") return true;
  const host = kind === "uri" ? /^[^/]*\/\/([^/?#]*)/.exec(value)?.[1] : undefined;
  return isAscii(Buffer.from(value, "latin1")) && DOMAIN.test(host ?? "");
}

function isValidConstraint({ kind, value }: Name): boolean {
  if (kind === "directory" || kind === "other") return true;
  if (kind === "ip")
    return (value.length === 16 || value.length === 64) && /^f*[8ce]?0*$/.test(value.slice(value.length / 2));
  if (kind === "uri" && /^[\d.]+$/.test(value)) return false;
  return value !== "." && DOMAIN.test(value.replace(kind === "email" ? /^(.+@|\.)/ : /^\./, ""));
}

const NEVER_CRITICAL = [
  asn.id_ce_subjectKeyIdentifier,
  asn.id_ce_authorityKeyIdentifier,
  asn.id_pe_authorityInfoAccess,
];

function recentFault({ serial }: Parts, { critical, policies }: Details): string | undefined {
  if (serial.content[0]! >= 0x80) return "has a negative serial number";
  if (new Set(policies!.held).size < policies!.held.length) return "lists a policy twice";
  const marked = critical!.find((id) => NEVER_CRITICAL.includes(id));
  return marked && `has the extension ${marked} marked critical`;
}
