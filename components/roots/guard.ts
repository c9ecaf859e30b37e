/** Checks each update against the trust that the cluster really holds. */
import type * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../../cluster/cluster";
import { IDENTITY_INTERMEDIATE, WEBHOOK_INTERMEDIATE } from "../../core/pki/cert-manager";
import { coreRef, type Manifest } from "../../core/kubernetes/manifest";
import { ISSUER_SECRET, LINKERD_CONFIG_MAP, TRUST_ROOTS_CONFIG_MAP } from "../../core/linkerd/names";
import { isManagedByPulumi } from "../../core/kubernetes/ownership";
import { type Problem, under, when } from "../../core/problems";
import * as live from "../../core/rotation/live";
import { nextStep, type TrustKind } from "../../core/rotation/next-step";
import { type Proxy, proxyOf } from "../../core/rotation/proxies";
import { type DataPlane, DEFAULT_PROPAGATION_SECONDS, refusals } from "../../core/rotation/refusals";
import {
  changesRoots,
  dependsOnPods,
  distinct,
  type LiveTrust,
  planStep,
  type Step,
  type WantedTrust,
} from "../../core/rotation/step";
import type { LinkerdVersion } from "../../core/linkerd/version";
import { configurationRef, dnsName, secretOf, type Webhook } from "../../core/linkerd/webhooks";
import { type Certificate, chainOf } from "../../core/pki/x509";
import type { RootSet } from "./root-set";
import { READ_FROM_STATE, type Scope } from "../scope/scope";

export interface GuardSettings {
  readonly namespace: string;
  readonly propagationSeconds?: number;
}

export interface Guarded {
  /** The record for the Secrets. */
  readonly annotations: Record<string, pulumi.Output<string>>;
  readonly nextStep: pulumi.Output<string>;
}

interface Verdict {
  readonly problems: Problem[];
  readonly haveSigned: readonly string[];
}

function guard(
  scope: Scope,
  kind: TrustKind,
  set: RootSet,
  judge: (cluster: Cluster, wanted: WantedTrust) => Promise<Verdict>,
): Guarded {
  const verdict = set.checked.then(async (wanted): Promise<Verdict> => {
    const cluster = wanted.problems.length === 0 && (await scope.cluster());
    if (cluster) return judge(cluster, wanted);
    return { problems: wanted.problems, haveSigned: [wanted.signer.certificate?.fingerprint ?? ""] };
  });
  scope.check(async () => under(kind, (await verdict).problems));
  // Through the bundle, so that both are unknown while a root is.
  const settled = <T>(value: (wanted: WantedTrust, verdict: Verdict) => T): pulumi.Output<T> =>
    set.bundlePem.apply(async () => value(await set.checked, await verdict));
  return {
    annotations: scope.collected
      ? {}
      : { [live.HAVE_SIGNED_ANNOTATION]: settled((_, { haveSigned }) => haveSigned.join()) },
    nextStep: settled((wanted, { haveSigned }) => nextStep(kind, wanted, haveSigned, new Date())),
  };
}

/** The state is too old a witness for any step of a rotation. */
function unchanged({ haveSigned }: Step, wanted: WantedTrust, trust: LiveTrust): Verdict {
  const message = `the roots or the signer would change, which needs the live cluster. Undo that edit, or unset ${READ_FROM_STATE}.`;
  return { haveSigned, problems: when(changesRoots(wanted, trust), "authorities", message) };
}

export function guardTrustAnchors(scope: Scope, set: RootSet, settings: GuardSettings): Guarded {
  const { namespace, propagationSeconds = DEFAULT_PROPAGATION_SECONDS } = settings;
  return guard(scope, "trustAnchors", set, async (cluster, wanted) => {
    const [roots, issuer, intermediate] = await Promise.all([
      cluster.get(coreRef("ConfigMap", TRUST_ROOTS_CONFIG_MAP, namespace)),
      cluster.get(coreRef("Secret", ISSUER_SECRET, namespace)),
      cluster.get(coreRef("Secret", IDENTITY_INTERMEDIATE, namespace)),
    ]);
    const now = cluster.now();
    const secrets = [issuer, intermediate].flatMap((secret) => live.certificateIn(secret, now));
    const bundles = live.trustRootsIn(roots, now);
    // Without the ConfigMap, as before Linkerd 2.11, an issuer from none of the wanted roots stands for its own.
    const own = wanted.roots.flatMap(({ certificate }) => certificate ?? []);
    const strangers = secrets.filter(({ certificates }) => !chainOf(certificates, own));
    const trust: LiveTrust = {
      bundles: bundles.length > 0 ? bundles : strangers,
      secrets,
      haveSigned: live.haveSignedIn([issuer, intermediate]),
    };

    const step = planStep(wanted, trust, now);
    if (!cluster.isLive) return unchanged(step, wanted, trust);
    const dataPlane = dependsOnPods(step) ? await readDataPlane(cluster, namespace) : undefined;
    return { ...step, problems: refusals(step, wanted, trust, { now, propagationSeconds, dataPlane }) };
  });
}

async function readDataPlane(cluster: Cluster, namespace: string): Promise<DataPlane> {
  const proxies: Proxy[] = [];
  for await (const pod of cluster.pods()) {
    const proxy = proxyOf(pod, namespace);
    if (proxy) proxies.push(proxy);
  }
  const config = await cluster.get(coreRef("ConfigMap", LINKERD_CONFIG_MAP, namespace));
  return { proxies, certificateLifetime: live.proxyCertificateLifetime(config) };
}

export interface WebhookGuardSettings extends GuardSettings {
  readonly webhooks: readonly Webhook[];
  readonly version: LinkerdVersion;
  readonly adopt?: boolean;
}

function liveConfigurations(cluster: Cluster, { webhooks }: WebhookGuardSettings): Promise<(Manifest | undefined)[]> {
  return Promise.all(webhooks.map((webhook) => cluster.get(configurationRef(webhook))));
}

/**
 * Linkerd's chart gives each webhook a self-signed certificate that is its own `caBundle`. No root can be supplied
 * for those, so under `adopt` they stay in the bundle.
 */
export async function inheritedCertificates(
  cluster: Cluster | undefined,
  settings: WebhookGuardSettings,
): Promise<Certificate[]> {
  if (!cluster || !settings.adopt) return [];
  const now = cluster.now();
  const hosts = settings.webhooks.map((webhook) => dnsName(webhook, settings.namespace));
  const bundled = (await liveConfigurations(cluster, settings))
    .flatMap((configuration) => live.caBundleIn(configuration, now))
    .flatMap(({ certificates }) => certificates);
  return distinct(bundled)
    .filter((certificate) => certificate.isValidAt(now) && hosts.some((host) => certificate.namesHost(host)))
    .sort((a, b) => a.fingerprint.localeCompare(b.fingerprint));
}

export function guardWebhookAuthorities(scope: Scope, set: RootSet, settings: WebhookGuardSettings): Guarded {
  const { namespace, version, webhooks, propagationSeconds = DEFAULT_PROPAGATION_SECONDS } = settings;
  return guard(scope, "webhookAuthorities", set, async (cluster, given) => {
    const names = [...webhooks.map((webhook) => secretOf(webhook, version).name), WEBHOOK_INTERMEDIATE];
    const [configurations, secrets, inherited] = await Promise.all([
      liveConfigurations(cluster, settings),
      Promise.all(names.map((name) => cluster.get(coreRef("Secret", name, namespace)))),
      inheritedCertificates(cluster, settings),
    ]);
    const now = cluster.now();
    const wanted = {
      ...given,
      roots: [...given.roots, ...inherited.map((certificate) => ({ name: certificate.subject, certificate }))],
    };
    const trust: LiveTrust = {
      bundles: configurations.flatMap((configuration) => live.caBundleIn(configuration, now)),
      secrets: secrets.flatMap((secret) => live.certificateIn(secret, now)),
      haveSigned: live.haveSignedIn(secrets),
    };

    // A takeover puts the bundle into the live configurations before any Secret changes, so a new root may sign at once.
    const takingOver = settings.adopt && secrets.some((secret) => secret && !isManagedByPulumi(secret));
    const planned = planStep(wanted, trust, now);
    if (!cluster.isLive) return unchanged(planned, wanted, trust);
    const step = takingOver && planned.removed.length === 0 ? { ...planned, added: [], newSigner: false } : planned;
    return { ...step, problems: refusals(step, wanted, trust, { now, propagationSeconds }) };
  });
}
