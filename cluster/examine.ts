/** The checks of `meshwright status` that need more than a `Sight`. */
import { BlockList, isIP } from "node:net";
import { coreRef, describeObject, type Manifest } from "../core/kubernetes/manifest";
import { troubleOf } from "../core/kubernetes/replicas";
import { PROXY_INJECTOR, WEBHOOKS } from "../core/linkerd/catalogue";
import * as credentials from "../core/linkerd/credentials";
import { type Examination, RESTORE } from "../core/linkerd/health";
import { ISSUER_SECRET } from "../core/linkerd/names";
import { prerequisitesOf } from "../core/linkerd/prerequisites";
import { absenceFault, configurationFaults, shortfallsOf } from "../core/linkerd/serving";
import type { Sight } from "../core/linkerd/sight";
import { parseVersion } from "../core/linkerd/version";
import { clientConfigOf, configurationRef, webhooksOf } from "../core/linkerd/webhooks";
import { CERT_MANAGER_API, conditionOf, isOverdue } from "../core/pki/cert-manager";
import { certificateIn } from "../core/rotation/live";
import { collect, type Reading } from "./reading";
import { endpointFaults, tryInjector } from "./serving";

const CERTIFICATE_ANNOTATION = "cert-manager.io/certificate-name";
const WITHOUT_SECRETS =
  "what only the Secrets show: the ends, keys and chains of the issuer and the serving certificates, and which root signs";

export async function examine(reading: Reading, sight: Sight, trialNamespace?: string): Promise<Examination> {
  const { namespace, webhooks } = sight;
  const hasInjector = webhooks.some(({ server }) => server === PROXY_INJECTOR);
  const [issuer, secrets, controlPlane, calls, trials] = await Promise.all([
    reading.get(coreRef("Secret", ISSUER_SECRET, namespace)),
    Promise.all(
      webhooks.map(({ server, configuration }) =>
        reading.secretOf(server, clientConfigOf(configuration)?.service?.namespace ?? namespace),
      ),
    ),
    controlPlaneFaults(reading, sight),
    callFaults(reading, sight),
    hasInjector ? reading.attempt(tryInjector(reading.cluster, sight, trialNamespace)) : undefined,
  ]);
  const certificates = [
    ...credentials.anchorFaults(sight),
    ...(issuer ? credentials.issuerFaults(issuer, sight) : []),
    ...webhooks.flatMap((webhook, index) => credentials.webhookFaults(secrets[index], webhook, sight)),
  ];
  const renewing = await Promise.all([issuer, ...secrets].map((secret) => renewingIn(reading, secret, sight.now)));
  return {
    faults: {
      controlPlane,
      webhooks: calls,
      admission: trials && "faults" in trials ? trials.faults : [],
      certificates,
    },
    renewing: renewing.flat(),
    unread: [...reading.unread],
    unchecked: [
      ...(reading.readsSecrets ? [] : [WITHOUT_SECRETS]),
      ...(trials && "undecided" in trials ? [`whether the injector answers: ${trials.undecided}`] : []),
    ],
  };
}

async function controlPlaneFaults(reading: Reading, sight: Sight): Promise<string[]> {
  const { namespace, values } = sight;
  if (!values)
    return reading.unread.size > 0
      ? []
      : [`No control plane runs in ${namespace}: it has no linkerd-config. Install its chart.`];
  const deployments = await reading.list("apps/v1", "Deployment", { namespace });
  const needed = prerequisitesOf(deployments ?? [], parseVersion(values.linkerdVersion ?? ""));
  const isMissing = await Promise.all(needed.map((ref) => reading.lacks(ref)));
  return [
    ...(deployments ? shortfallsOf(deployments, namespace) : []).map(({ message }) => message),
    ...needed.filter((_, index) => isMissing[index]).map((ref) => `${describeObject(ref)} is missing. ${RESTORE}`),
    ...(await networkFaults(reading, sight)),
  ];
}

/** Linkerd's own addresses stand for the cluster's ranges. */
async function networkFaults(reading: Reading, { namespace, values }: Sight): Promise<string[]> {
  if (typeof values?.clusterNetworks !== "string") return [];
  const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");
  const networks = new BlockList();
  for (const range of values.clusterNetworks.split(",")) {
    const [address = "", prefix] = range.trim().split("/");
    try {
      networks.addSubnet(address, Number(prefix), familyOf(address));
    } catch {
      return [`The chart's value clusterNetworks has ${JSON.stringify(range)}, which is no CIDR range. Correct it.`];
    }
  }
  const [pods = [], service] = await Promise.all([
    reading.attempt(collect(reading.cluster.pods({ namespace }))),
    reading.get({ apiVersion: "v1", kind: "Service", metadata: { name: PROXY_INJECTOR.service, namespace } }),
  ]);
  const addresses = [...pods, ...(service ? [service] : [])].flatMap(({ spec, status }) => {
    const { hostNetwork, clusterIP } = spec as { hostNetwork?: boolean; clusterIP?: string };
    return hostNetwork ? [] : (clusterIP ?? (status as { podIP?: string } | undefined)?.podIP ?? []);
  });
  const outside = addresses.find((address) => isIP(address) && !networks.check(address, familyOf(address)));
  const fix = "so proxies send such traffic without mTLS. Add the cluster's pod and Service ranges to it.";
  return outside ? [`The chart's value clusterNetworks does not cover ${outside}, ${fix}`] : [];
}

async function callFaults(reading: Reading, { values, webhooks }: Sight): Promise<string[]> {
  const version = parseVersion(values?.linkerdVersion ?? "");
  const required = version ? webhooksOf(version) : WEBHOOKS.filter(({ since }) => !since);
  const absent = required.map(async (one) => ((await reading.lacks(configurationRef(one))) ? [absenceFault(one)] : []));
  const present = webhooks.map(async (webhook) => {
    const { server, configuration } = webhook;
    if (server.kind === "APIService") {
      const trouble = troubleOf(configuration);
      const effect = "which hangs every deletion of a namespace";
      return trouble ? [`The ${server.shortName} APIService is not available, ${effect}: ${trouble}`] : [];
    }
    return [
      ...(WEBHOOKS.some((one) => one === server) ? configurationFaults(configuration) : []),
      ...((await reading.attempt(endpointFaults(reading.cluster, webhook))) ?? []),
    ];
  });
  return (await Promise.all([...absent, ...present])).flat();
}

/** The fingerprint of its certificate, if cert-manager is on course to renew that before its end. */
async function renewingIn(reading: Reading, secret: Manifest | undefined, now: Date): Promise<string[]> {
  const name = secret?.metadata.annotations?.[CERTIFICATE_ANNOTATION];
  const leaf = certificateIn(secret, now)[0]?.certificates[0];
  if (!name || !leaf) return [];
  const metadata = { name, namespace: secret.metadata.namespace };
  const order = await reading.get({ apiVersion: CERT_MANAGER_API, kind: "Certificate", metadata });
  if (!order || conditionOf(order, "Ready")?.status !== "True" || isOverdue(order, now)) return [];
  const { renewalTime = "" } = order.status as { renewalTime?: string };
  return Date.parse(renewalTime) < +leaf.notAfter ? [leaf.fingerprint] : [];
}
