/** The `Mesh` args that describe a running Linkerd: no defaults, and no keys. */
import { type Given, withDefaults } from "../args/defaults";
import { chartSourceProblems, isFolder } from "../linkerd/chart-source";
import { HIGH_AVAILABILITY, webhookEntries } from "../linkerd/chart-values";
import { EXTENSION_IDS, EXTENSIONS } from "../linkerd/extensions";
import { DEFAULT_NAMESPACE, DEFAULT_TRUST_DOMAIN } from "../linkerd/names";
import { chartDefaults } from "../linkerd/values/defaults";
import { fromLeaves, type Leaf, mergeValues, type Values } from "../linkerd/values/tree";
import type { LinkerdVersion } from "../linkerd/version";
import { valueAt } from "../overlay/paths";
import { CERT_MANAGER_GROUP, type IssuerRef } from "../pki/cert-manager";
import { type Lifetime, lifetimeOf, lifetimeProblems } from "../pki/lifetimes";
import { type Certificate, chainOf } from "../pki/x509";
import { configuredValues } from "../rotation/live";
import type { Running, RunningCertificate, RunningChart } from "./running";
import { keepingLifetime, keepingWebhook } from "./settings";
import { controlPlaneChanges, extensionChanges, type ValueChange } from "./values";

export interface Adoptable extends Running {
  readonly controlPlane: RunningChart;
  readonly version: LinkerdVersion;
  /** The trust anchors, and the one among them that the issuer is under. */
  readonly anchors: readonly Certificate[];
  readonly signer: Certificate;
}

export const signerOf = ({ chain }: RunningCertificate, anchors: readonly Certificate[]): Certificate | undefined =>
  anchors.find((root) => chainOf(chain, [root]));

export function argsOf(running: Adoptable, charts?: string): Values {
  const { controlPlane, version } = running;
  const { namespace, record, sign } = controlPlane;
  const { highAvailability, identityTrustDomain = DEFAULT_TRUST_DOMAIN } = configuredValues(sign);
  const base = {
    adopt: true,
    linkerdVersion: version.text,
    ...(namespace !== DEFAULT_NAMESPACE && { namespace }),
    ...(identityTrustDomain !== DEFAULT_TRUST_DOMAIN && { trustDomain: identityTrustDomain }),
    ...(highAvailability === true && { highAvailability }),
    ...identityArgs(running),
  };
  const leaves: Leaf[] = charts ? [[["controlPlane", "charts"], charts]] : [];
  const settings = (): ReturnType<typeof withDefaults> => withDefaults(mergeValues(base, fromLeaves(leaves)) as Given);
  const needsVersion = (given: object): boolean =>
    chartSourceProblems(version, given, "").some(({ path }) => path === "chartVersion");
  const keep = (at: readonly string[], path: readonly string[], value: unknown): void => {
    if (!JSON.stringify(value).includes("PRIVATE KEY-----")) leaves.push([[...at, ...path], value]);
  };

  const usual = mergeValues(record?.defaults ?? chartDefaults(version), highAvailability ? HIGH_AVAILABILITY : {});
  // Without Helm's record, nothing tells this release's own version of that image from a chosen one.
  const isGuess = ({ path }: ValueChange): boolean => !record?.defaults && path.join(".") === "proxyInit.image.version";
  for (const change of controlPlaneChanges(controlPlane, settings(), usual))
    if (!isGuess(change)) keep(["controlPlane", "values"], change.path, change.running);
  if (record?.chart && needsVersion({ charts })) keep(["controlPlane"], ["chartVersion"], record.chart.version);

  for (const id of EXTENSION_IDS) {
    const chart = running.extensions[id];
    if (!chart) continue;
    const at = ["extensions", id];
    keep(at, [], chart.namespace === EXTENSIONS[id].namespace ? {} : { namespace: chart.namespace });
    // Naming the plugin would switch it on.
    if (id === "cni" && !configuredValues(sign).cniEnabled) keep(["controlPlane", "values"], ["cniEnabled"], false);
    if (chart.record?.chart && !isFolder(charts) && (needsVersion({ charts }) || !isOfRelease(chart, version)))
      keep(at, ["chartVersion"], chart.record.chart.version);
    for (const { path, running: value } of extensionChanges(id, chart, settings())) {
      const shared = EXTENSIONS[id].shared[path.join(".")];
      if (shared) keep(["controlPlane", "values"], shared.split("."), value);
      else keep([...at, "values"], path, value);
    }
  }
  for (const [{ id }, wanted] of webhookEntries(settings())) {
    const { entry } = running.webhooks.find(({ webhook }) => webhook.id === id) ?? {};
    for (const [field, value] of Object.entries(entry ? keepingWebhook(entry, wanted) : {}))
      keep(["webhooks", id], [field], value);
  }
  return mergeValues(base, fromLeaves(leaves));
}

function isOfRelease({ record }: RunningChart, version: LinkerdVersion): boolean {
  return (record?.defaults?.linkerdVersion ?? version.text) === version.text;
}

function identityArgs({ anchors, signer, issuer, serving }: Adoptable): Values {
  const names = anchors.map((root) => (root === signer ? "existing" : `existing-${root.fingerprint.slice(0, 8)}`));
  const authorities = Object.fromEntries(anchors.map(({ pem }, index) => [names[index], { certPem: pem }]));
  const ref = valueAt(issuer.order, "spec", "issuerRef") as IssuerRef | undefined;
  const issuerRef = ref && {
    name: ref.name,
    ...(ref.kind && ref.kind !== "Issuer" && { kind: ref.kind }),
    ...(ref.group && ref.group !== CERT_MANAGER_GROUP && { group: ref.group }),
  };
  // Without cert-manager only an update renews, so a short life would end between two.
  const served = keepingLifetime(serving[0]!, lifetimeOf());
  const isTooShort = !ref && serving[0]!.order && served.validityHours! < lifetimeOf().validityHours;
  const lifetimes = {
    issuer: ref ? usable(keepingLifetime(issuer, lifetimeOf()), "issuer") : { fromCluster: true },
    webhookCertificates: isTooShort ? lifetimeOf() : usable(served, "serving"),
  };
  return {
    trustAnchors: { authorities, ...(anchors.length > 1 && { signer: "existing" }) },
    ...(issuerRef && { certManager: { issuerRef } }),
    ...Object.fromEntries(Object.entries(lifetimes).filter(([, given]) => Object.keys(given).length > 0)),
  };
}

/** A lifetime that the args would refuse becomes the shortest that Linkerd's own guide uses. */
function usable(lifetime: Partial<Lifetime>, role: "issuer" | "serving"): Partial<Lifetime> {
  if (lifetimeProblems(lifetime, role).length === 0) return lifetime;
  return { validityHours: Math.max(48, lifetime.validityHours ?? 0), earlyRenewalHours: 25 };
}
