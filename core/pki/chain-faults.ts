/**
 * What the verifiers ask of a chain. Go's judges every chain, in the API server or in Linkerd's identity controller.
 * The proxies' own, rustls-webpki, also judges the identity issuer's, with a proxy's certificate below it.
 */
import type { LinkerdVersion } from "../linkerd/version";
import * as faults from "./certificate-faults";
import { dnsNames, type Name, ruledOut } from "./name-constraints";

type Facts = faults.CertificateFacts;

export interface Purpose {
  /** For the identity issuer's chain: names that proxies' certificates will have. */
  readonly proxies?: readonly string[];
  readonly version?: LinkerdVersion;
}

/**
 * The faults of each link, from the first certificate up to the anchor.
 * The first one's own role, the dates, and the signatures themselves are the caller's to judge.
 */
export function chainFaults(chain: readonly Facts[], purpose: Purpose): string[][] {
  const { proxies } = purpose;
  return chain.map((link, index) => {
    const [below, parent] = [chain.slice(0, index), chain[index + 1]];
    const isAnchor = parent === undefined;
    const names = [...below.flatMap(({ details }) => details.names), ...dnsNames(proxies ?? [])];
    const found = [
      index > 0 && faults.authorityFault(link, index - (proxies && !isAnchor ? 0 : 1), isAnchor),
      index > 0 && (proxies && !isAnchor ? faults.issuerUsageFault(link) : faults.servingUsageFault(link)),
      criticalFault(link),
      parent && signatureFault(link, parent),
      constraintFault(link, names),
      !isAnchor && policyFault(chain.slice(0, -1), index),
      proxies && proxyFault(link, isAnchor, names),
    ];
    return found.filter((fault) => typeof fault === "string");
  });
}

const KNOWN_TO_GO = /^(2\.5\.29\.(14|15|17|19|30|31|32|33|35|36|37|54)|1\.3\.6\.1\.5\.5\.7\.1\.1)$/;
const isForeign = ({ kind }: Name): boolean => kind === "directory" || kind === "other";

export function criticalFault({ details: { critical = [], names, constraints } }: Facts): faults.Fault {
  const bases = [...(constraints?.permitted ?? []), ...(constraints?.excluded ?? [])];
  const isLost = { "2.5.29.17": names.every(isForeign), "2.5.29.30": bases.some(isForeign) } as Record<string, boolean>;
  const id = critical.find((one) => !KNOWN_TO_GO.test(one) || isLost[one]);
  return id && `has the critical extension ${id}, which Linkerd does not understand. Issue it without.`;
}

const STRONG = /^((ECDSA|RSA)-SHA(256|384|512)|Ed25519|RSA-PSS)$/;
const rsaBits = ({ keyAlgorithm }: Facts): number => Number(/^RSA-(\d+)$/.exec(keyAlgorithm)?.[1] ?? Infinity);

function signatureFault({ details }: Facts, parent: Facts): faults.Fault {
  const { signatureAlgorithm, encoded } = details;
  if (!STRONG.test(signatureAlgorithm))
    return `is signed with ${signatureAlgorithm}, which Linkerd refuses. Sign it with SHA-256.`;
  if (rsaBits(parent) < 1024 || !/^(P-|RSA-|ed25519)/.test(parent.keyAlgorithm))
    return `is signed by a key of the type ${parent.keyAlgorithm}, which Linkerd refuses. Use a CA with a P-256 key.`;
  if (encoded && parent.details.encoded && encoded.issuer !== parent.details.encoded.subject)
    return "spells its CA's name in another string type than the CA does, so Linkerd finds no chain. Issue it again.";
  return undefined;
}

function constraintFault({ details: { constraints } }: Facts, names: readonly Name[]): faults.Fault {
  const name = constraints && ruledOut(constraints, names);
  const shown = name?.kind === "ip" ? "an IP address in a certificate below it" : name?.value;
  return name && `has name constraints that rule out ${shown}. Sign under a CA that permits that name.`;
}

const ANY_POLICY = "2.5.29.32.0";

/** Whether a link asks for a policy that the chain does not share. A chain that maps policies gets the benefit of the doubt. */
function policyFault(links: readonly Facts[], index: number): faults.Fault {
  const all = links.map(({ details }) => details.policies ?? { held: [], mapped: [], after: undefined });
  const { after, mapped } = all[index]!;
  const hasPolicies = all.slice(index).every(({ held }) => held.length > 0);
  if (index > 0 && hasPolicies && mapped.includes(ANY_POLICY))
    return "maps anyPolicy, which Linkerd refuses. Issue it without.";
  if (after === undefined || after > index || all.slice(1).some((one) => one.mapped.length > 0)) return undefined;
  const isShared = (policy: string): boolean =>
    all.every(({ held }) => held.includes(policy) || held.includes(ANY_POLICY));
  if (all.flatMap(({ held }) => held).some(isShared)) return undefined;
  return "requires a certificate policy that the chain does not share. Issue it without requireExplicitPolicy.";
}

const KNOWN_TO_PROXIES = /^2\.5\.29\.(15|17|19|30|31|37)$/;

function proxyFault(link: Facts, isAnchor: boolean, below: readonly Name[]): faults.Fault {
  const { critical = [], constraints, hasUniqueIds, signatureAlgorithm } = link.details;
  const unknown = critical.find((id) => KNOWN_TO_GO.test(id) && !KNOWN_TO_PROXIES.test(id));
  const kinds = [...(constraints?.permitted ?? []), ...(constraints?.excluded ?? [])].map(({ kind }) => kind);
  const unjudged = kinds.find((kind) => /email|uri/.test(kind) && below.some((name) => name.kind === kind));
  const cause = [
    hasUniqueIds && "unique identifiers",
    kinds.includes("directory") && "a name constraint on directory names",
    unjudged && `a name constraint on ${unjudged} names, and such a name below it`,
    constraints?.isBounded && "a name constraint with a minimum or maximum",
    !isAnchor && unknown && `the extension ${unknown} marked critical`,
    !isAnchor && signatureAlgorithm === "RSA-PSS" && "an RSA-PSS signature",
    (link.keyAlgorithm === "P-224" || rsaBits(link) < 2048) && `a ${link.keyAlgorithm} key`,
  ].find(Boolean);
  return cause ? `has ${cause}, so proxies would reject each other. Use a certificate without that.` : undefined;
}
