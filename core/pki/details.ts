/** Reads a certificate's `Details`. Only `x509.ts` loads this file, and as late as it can. */
import { AsnConvert } from "@peculiar/asn1-schema";
import * as asn from "@peculiar/asn1-x509";
import { elementsOf, type Element } from "./der";
import { unreadableByGo } from "./go-parser";
import type { Name } from "./name-constraints";
import type { Details } from "./types";

const SIGNATURES: Readonly<Record<string, string>> = {
  "1.2.840.10045.4.1": "ECDSA-SHA1",
  "1.2.840.10045.4.3.1": "ECDSA-SHA224",
  "1.2.840.10045.4.3.2": "ECDSA-SHA256",
  "1.2.840.10045.4.3.3": "ECDSA-SHA384",
  "1.2.840.10045.4.3.4": "ECDSA-SHA512",
  "1.2.840.113549.1.1.4": "RSA-MD5",
  "1.2.840.113549.1.1.5": "RSA-SHA1",
  "1.2.840.113549.1.1.11": "RSA-SHA256",
  "1.2.840.113549.1.1.12": "RSA-SHA384",
  "1.2.840.113549.1.1.13": "RSA-SHA512",
  "1.2.840.113549.1.1.14": "RSA-SHA224",
  "1.3.101.112": "Ed25519",
};

const PSS = "1.2.840.113549.1.1.10";
/** The contents of the last OID and of the salt's length, where the salt is as long as a SHA-2 hash. */
const USUAL_PSS = /608648016503040(201.*,20|202.*,30|203.*,40)$/;

function signatureOf({ algorithm }: asn.AlgorithmIdentifier, element: Element): string {
  if (algorithm !== PSS) return SIGNATURES[algorithm] ?? algorithm;
  const leaves = (one: Element): string[] => one.children?.flatMap(leaves) ?? [one.content.toString("hex")];
  return USUAL_PSS.test(leaves(element).join()) ? "RSA-PSS" : "RSA-PSS and an unusual salt or hash";
}

const KINDS: Readonly<Record<number, Name["kind"]>> = { 1: "email", 2: "dns", 4: "directory", 6: "uri", 7: "ip" };

function nameOf({ tag, content }: Element): Name {
  const kind = KINDS[tag & 0x1f] ?? "other";
  return { kind, value: content.toString(kind === "ip" ? "hex" : "latin1") };
}

export function readDetails(der: Buffer): Details {
  try {
    return parse(der);
  } catch {
    const unreadable = { cause: "has a field that is not valid ASN.1", isRecent: false };
    const blank = { isCa: true, pathLength: undefined, maySignCertificates: true, names: [] };
    return { ...blank, signatureAlgorithm: "unreadable", unreadable };
  }
}

function parse(der: Buffer): Details {
  const whole = elementsOf(der);
  const [body, algorithm] = whole.children!;
  const [serial, , issuer, , subject, publicKey] = body!.children!.filter(({ tag }) => tag !== 0xa0);
  const { signatureAlgorithm, tbsCertificate: tbs } = AsnConvert.parse(der, asn.Certificate);
  const extensions = tbs.version === asn.Version.v3 ? [...(tbs.extensions ?? [])] : [];
  const bytes = (id: string): Buffer | undefined => {
    const found = extensions.find(({ extnID }) => extnID === id);
    return found && Buffer.from(found.extnValue.buffer);
  };
  const typed = <T>(id: string, type: new () => T): T | undefined => bytes(id) && AsnConvert.parse(bytes(id)!, type);
  const items = (id: string): readonly Element[] | undefined => bytes(id) && elementsOf(bytes(id)!).children!;

  const basic = typed(asn.id_ce_basicConstraints, asn.BasicConstraints);
  const usage = typed(asn.id_ce_keyUsage, asn.KeyUsage);
  const subtrees = items(asn.id_ce_nameConstraints);
  const basesIn = (tag: number): Name[] =>
    subtrees?.find((one) => one.tag === tag)?.children!.map(({ children }) => nameOf(children![0]!)) ?? [];
  const details: Details = {
    signatureAlgorithm: signatureOf(signatureAlgorithm, algorithm!),
    isCa: basic?.cA ?? false,
    isBare: tbs.version < asn.Version.v3,
    pathLength: basic?.pathLenConstraint,
    maySignCertificates: !usage?.toJSON().length || usage.toJSON().includes("keyCertSign"),
    names: items(asn.id_ce_subjectAltName)?.map(nameOf) ?? [],
    constraints: subtrees && {
      permitted: basesIn(0xa0),
      excluded: basesIn(0xa1),
      isBounded: subtrees.some(({ children }) => children!.some((subtree) => subtree.children!.length > 1)),
    },
    critical: extensions.filter(({ critical }) => critical).map(({ extnID }) => extnID),
    policies: {
      held: [...(typed(asn.id_ce_certificatePolicies, asn.CertificatePolicies) ?? [])].map((p) => p.policyIdentifier),
      mapped: [...(typed(asn.id_ce_policyMappings, asn.PolicyMappings) ?? [])].flatMap(Object.values),
      after: items(asn.id_ce_policyConstraints)?.find(({ tag }) => tag === 0x80)?.content[0],
    },
    hasUniqueIds: body!.children!.some(({ tag }) => tag === 0x81 || tag === 0x82),
    encoded: { subject: subject!.content.toString("hex"), issuer: issuer!.content.toString("hex") },
  };
  const parts = { whole, serial: serial!, names: [issuer!, subject!], publicKey: publicKey!, tbs, extensions };
  return { ...details, unreadable: unreadableByGo({ ...parts, signatureAlgorithm }, details) };
}
