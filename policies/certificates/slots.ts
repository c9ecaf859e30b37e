/** The places in a stack that hold certificates and keys, and what can be seen of each. */
import type { PolicyResource } from "@pulumi/policy";
import type { CertificateFacts } from "../../core/pki/certificate-faults";
import { isBase64Pem, type PrivateKey, tryPem } from "../../core/pki/pem";
import { loadCertificates, loadPrivateKey } from "../../core/pki/strict-pem";
import { Certificate } from "../../core/pki/x509";
import { CHART_MADE } from "../charts/objects";
import { type Finding, type Subject, unchecked, violation } from "../finding";
import type { Install } from "../stack/install";
import { leavesOpen, namesOf, type StackObject, supplierOf } from "../stack/objects";
import { misplaced } from "../stack/misplaced";
import { at, fieldsAt, UNKNOWN } from "../stack/unknown";
import { isCertificate, isRoot, isTlsResource, plan, signerOf } from "./planned";

/** A slot has a value, a fault or sources, or is hidden; or none of these, while the value may yet come. */
export interface Slot<T> extends Subject {
  readonly value?: T;
  /** Why the value is missing or cannot be read. */
  readonly fault?: string;
  readonly isEmpty?: boolean;
  /** The resources that go into a value that is not known yet. The value is checked in full before it is applied. */
  readonly sources?: readonly PolicyResource[];
  /** The same property carries other objects' certificates too, as the values of a Release do. */
  readonly shared?: boolean;
  /** Why nothing can be said of it. */
  readonly hidden?: string;
  readonly chartMade?: boolean;
}

export type CertificateSlot = Slot<readonly [Certificate, ...Certificate[]]>;
export type KeySlot = Slot<PrivateKey>;

/** A certificate that is in a slot, or that a `tls` resource will put there. */
export interface Held extends Subject {
  readonly facts: CertificateFacts;
  readonly resource?: PolicyResource;
}

/** Parses each text once, although the rules run again for every resource that arrives. */
function cached<T>(load: (text: string) => T): (text: string) => Pick<Slot<T>, "value" | "fault"> {
  const results = new Map<string, Pick<Slot<T>, "value" | "fault">>();
  return (text) => {
    if (!results.has(text)) {
      const result = tryPem(() => load(text));
      const twice = result.fault && !text.includes("-----") && isBase64Pem(text);
      results.set(text, twice ? { fault: "is encoded as base64 twice. Remove one of the encodings." } : result);
    }
    return results.get(text)!;
  };
}

export const CERTIFICATES = cached(loadCertificates);
export const PRIVATE_KEY = cached(loadPrivateKey);
type Reader<T> = (text: string) => Pick<Slot<T>, "value" | "fault">;

export function slot<T>(install: Install, object: StackObject, field: string, text: unknown, read: Reader<T>): Slot<T> {
  const subject = { urn: object.urn, id: object.id, title: `${field} of ${object.title}` };
  if (typeof text === "string") return { ...subject, ...read(text) };
  if (text === CHART_MADE) return { ...subject, chartMade: true };
  if (text === UNKNOWN) {
    const sources = [...object.owners, ...object.patches].flatMap(({ resource }) =>
      install.view.sourcesOf(resource.urn),
    );
    if (sources.some(isTlsResource)) return { ...subject, sources, shared: object.owners.some(({ via }) => via) };
    return { ...subject, hidden: "is not known during this run." };
  }
  const filler = filledBy(install, object, field);
  if (filler) return { ...subject, hidden: `is left to ${filler}.` };
  // An owner that brings some of its data is not waiting for a patch to bring the rest.
  const isWhole = !object.owners.some((owner) => leavesOpen(owner, field)) && Object.keys(object.data).length > 0;
  // Alone in some other namespace, it may yet turn out to be the source of a HelmRelease's values.
  const isLinkerds = install.isSettled || install.objects.some((other) => other.kind !== object.kind);
  const isFinal = install.view.complete || (isWhole && isLinkerds);
  return isFinal ? { ...subject, isEmpty: true, fault: "is missing or empty. Give it the PEM text." } : subject;
}

/** One key of a Secret or ConfigMap. */
export function dataSlot<T>(install: Install, object: StackObject, key: string, read: Reader<T>): Slot<T> {
  return slot(install, object, key, at(object.data, key), read);
}

function filledBy({ cluster }: Install, object: StackObject, field: string): string | undefined {
  const annotations = Object.keys(fieldsAt(object.body, "metadata", "annotations"));
  if (annotations.some((key) => key.startsWith("cert-manager.io/inject-"))) return "cert-manager";
  const isPatched = object.patches.some(({ body }) => body.data || body.stringData);
  const isLeftOpen = !isPatched && object.owners.some((owner) => leavesOpen(owner, field));
  const isCopy = annotations.some((key) => /\/(reflects|replicate-from)$/.test(key));
  const isOutside = isLeftOpen || isCopy || object.owners.length === 0;
  return supplierOf(object, cluster) ?? (isOutside ? "something outside this stack" : undefined);
}

/** Reports that an object is absent, beside one that needs it, or that it is in the wrong namespace. */
export function absent(install: Install, { urn }: Subject, kind: string, name: string, hint?: string): Finding {
  const place = { kind, name, namespace: install.namespace };
  const supplier = supplierOf(place, install.cluster);
  const where = supplier ? `is left to ${supplier}.` : "is not in this stack.";
  return misplaced(install, kind, name, hint)[0] ?? unchecked({ urn, ...namesOf(place) }, where, hint);
}

/** What keeps slots from being judged. Of those that are hidden, the first speaks for the rest. */
export function obstacles(slots: readonly Slot<unknown>[], hint: string): Finding[] {
  const hidden = slots.find((one) => one.hidden);
  return [
    ...slots.flatMap((one) => violation(one, one.fault, hint)),
    ...(hidden ? [unchecked(hidden, hidden.hidden!, hint)] : []),
  ];
}

export function heldIn({ urn, id, title }: Subject, facts: CertificateFacts, resource?: PolicyResource): Held {
  const name = resource ? `that "${resource.name}" issues for` : `${JSON.stringify(facts.subject)} in`;
  return { urn, id, facts, resource, title: `The certificate ${name} ${title}` };
}

function planned(from: CertificateSlot, resources: readonly PolicyResource[], now: Date): Held[] {
  return resources.flatMap((resource) => {
    const facts = plan(resource, now);
    return facts ? [heldIn(from, facts, resource)] : [];
  });
}

export function certificatesIn(from: CertificateSlot): Held[] {
  return (from.value ?? []).map((certificate) => heldIn(from, certificate));
}

/**
 * The first certificate of a slot. Pulumi tracks dependencies by whole property, so other certificates may be among
 * the sources, and `looksRight` picks from several. Undefined if that leaves none or more than one.
 */
export function leafOf(
  from: CertificateSlot,
  now: Date,
  looksRight: (facts: CertificateFacts) => boolean,
): Held | undefined {
  if (from.value) return heldIn(from, from.value[0]);
  const sources = (from.sources ?? []).filter(isCertificate);
  const leaves = sources.filter((source) => !sources.some((other) => signerOf(other) === source));
  const signed = leaves.filter((leaf) => !isRoot(leaf));
  const candidates = planned(from, signed.length > 0 ? signed : leaves, now);
  const chosen =
    candidates.length === 1 && !from.shared ? candidates : candidates.filter(({ facts }) => looksRight(facts));
  return chosen.length === 1 ? chosen[0] : undefined;
}

/** The certificates above a planned one, nearest first, as far as `tls` resources make them. */
export function signersOf(from: CertificateSlot, leaf: Held | undefined, now: Date): Held[] {
  const above = (resource?: PolicyResource): PolicyResource[] => {
    const signer = resource && signerOf(resource);
    return signer ? [signer, ...above(signer)] : [];
  };
  return planned(from, above(leaf?.resource), now);
}

export function rootsIn(from: CertificateSlot, now: Date): Held[] {
  return planned(from, (from.sources ?? []).filter(isRoot), now);
}

export function isSame(a: Held, b: Held): boolean {
  const identity = ({ facts, resource }: Held): unknown =>
    facts instanceof Certificate ? facts.fingerprint : resource;
  return identity(a) === identity(b);
}

/** Reports a certificate that `tls` resources go into, if their inputs do not tell what it will be. */
export function unforeseen(from: CertificateSlot, leaf: Held | undefined, hint: string): Finding[] {
  return from.sources && !leaf ? [unchecked(from, "is not known yet, nor can it be told from its inputs.", hint)] : [];
}
