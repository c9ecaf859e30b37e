/** The inside of a `CertificateAuthorities`, for the components that issue under it. */
import * as pulumi from "@pulumi/pulumi";
import { RandomId } from "@pulumi/random";
import { retiringIn, type RootSettings } from "../../core/args/defaults";
import { readCertificates } from "../../core/pki/x509";
import { ESTABLISHED } from "../../core/rotation/recorded";
import { partsOf } from "../../core/state";
import { rfc3339 } from "../../core/time";
import type { RootSetReading } from "../../guards/declarations";
import { peek } from "../scope/inputs";
import { keepRecord } from "../scope/record";
import { type DeclaredRoot, declareRoot, type Site } from "./root";

export interface RootSet {
  readonly roots: readonly DeclaredRoot[];
  readonly signer: DeclaredRoot;
  readonly bundlePem: pulumi.Output<string>;
  /** For the guards: it does not wait for their verdict. */
  readonly reading: Promise<RootSetReading>;
}

export function declareRootSet(site: Site, settings: RootSettings<pulumi.Input<string>>): RootSet {
  const { scope, parent } = site;
  const { authorities, signer: signerName, abandon } = settings;
  // Sorted, so that reordering the config leaves the bundle's bytes, and with them the pods, alone.
  const roots = Object.keys(authorities)
    .sort()
    .map((name) => declareRoot(name === signerName ? site : { ...site, protect: false }, name, authorities[name]!));
  const signer = roots.find(({ name }) => name === signerName)!;

  const reading = Promise.all(roots.map((root) => root.reading)).then((found) => ({
    roots: found,
    signer: found[roots.indexOf(signer)]!,
    abandon,
  }));
  const bundlePem = pulumi.all(roots.map(({ certPem }) => certPem)).apply((pems) => [...new Set(pems)].join("\n"));
  const set = { roots, signer, bundlePem, reading };
  if (scope.owner === parent) scope.gate.declare("roots", { path: "", set: reading });
  if (scope.owner === parent || scope.component.isExport) recordSet(site, set, retiringIn(settings));
  return set;
}

/** With no cluster to compare against, a set of roots is judged by what the state has of it. */
function recordSet(
  { scope: { gate, owner }, parent, prefix }: Site,
  { signer, reading }: RootSet,
  retiring: string[],
): void {
  const lineage = peek(parent.urn).then((urn) => partsOf(urn!).lineage);
  gate.declare("rootRecord", { prefix, lineage, set: reading, retiring, isInUse: owner !== parent });
  // Both resources wait for the guards, so that a refused update leaves no trace in them.
  const dependsOn = gate.passed.then(() => []);
  new RandomId(prefix + ESTABLISHED, { byteLength: 1 }, { parent, dependsOn, ignoreChanges: ["keepers"] });
  const keepers = signer.certPem.apply(async (pem) => ({
    signer: readCertificates(pem)[0].fingerprint,
    roots: (await reading).roots.map(({ certificate }) => certificate?.fingerprint).join(),
  }));
  keepRecord(`${prefix}-record`, keepers, { parent, dependsOn });
}

export function expiryOf(certPem: pulumi.Output<string>): pulumi.Output<string> {
  return certPem.apply((pem) => rfc3339(readCertificates(pem)[0].notAfter));
}

export function rootExpiries(kind: string, { roots }: RootSet): Record<string, pulumi.Output<string>> {
  return Object.fromEntries(roots.map(({ name, certPem }) => [`${kind}.${name}`, expiryOf(certPem)]));
}
