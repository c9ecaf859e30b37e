/** `meshwright adopt` */
import { stringify } from "yaml";
import { ClusterError, type ClusterReader } from "../cluster/cluster";
import { formerRecords } from "../cluster/former-install";
import { trustRootsRef } from "../cluster/rotation";
import { readRunning } from "../cluster/running";
import { type Adoptable, argsOf, signerOf } from "../core/adoption/args";
import { type Bystanders, type Step, stepsOf } from "../core/adoption/steps";
import { describeObject, type Manifest } from "../core/kubernetes/manifest";
import { PROXY_INJECTOR } from "../core/linkerd/catalogue";
import { crdRef, SERVICE_PROFILES } from "../core/linkerd/crds";
import { DEFAULT_NAMESPACE, ISSUER_SECRET, TRUST_ROOTS_CONFIG_MAP } from "../core/linkerd/names";
import { parseVersion } from "../core/linkerd/version";
import { clientConfigOf, configurationRef } from "../core/linkerd/webhooks";
import { valueAt } from "../core/overlay/paths";
import { CERT_MANAGER_API, type IssuerRef } from "../core/pki/cert-manager";
import { quote } from "../core/problems";
import { configuredValue, trustRootsIn } from "../core/rotation/live";
import { inCluster } from "./clusters";
import { EXIT, print, printJson, progress, Stop } from "./output";

export const ARG_FORMATS = ["ts", "yaml", "json"] as const;

export interface AdoptFlags {
  readonly context?: string;
  readonly kubeconfig?: string;
  readonly namespace?: string;
  readonly charts?: string;
  readonly format: (typeof ARG_FORMATS)[number];
}

/** The args go to standard output, and the steps with them where the format has comments. */
export async function adopt(flags: AdoptFlags): Promise<number> {
  const found = await inCluster(flags, flags.context, async (cluster) => {
    const running = await adoptableIn(cluster, flags.namespace);
    return {
      args: argsOf(running, flags.charts),
      steps: stepsOf(running, await bystandersOf(cluster, running), !!flags.charts),
    };
  });
  if ("error" in found) throw new Stop(`The cluster cannot be adopted: ${found.error}.`);
  const lines = ["What remains to do:", ...found.steps.flatMap(linesOf)];
  if (flags.format === "yaml")
    print(...lines.map((line) => `# ${line}`), stringify(found.args, { version: "1.1", lineWidth: 0 }).trimEnd());
  else if (flags.format === "ts") print(...lines.map((line) => `// ${line}`), ...moduleOf(found.args));
  else {
    printJson(found.args);
    progress(lines.join("\n"));
  }
  return EXIT.well;
}

function linesOf({ text, commands = [] }: Step, index: number): string[] {
  const wrapped = text
    .match(/\S.{0,110}(?=\s|$)|\S+/g)!
    .map((line, at) => `${at === 0 ? `${index + 1}.` : "  "} ${line}`);
  return [...wrapped, ...commands.map((command) => `     ${command}`)];
}

function moduleOf(args: object): string[] {
  const literal = JSON.stringify(args, undefined, 2)
    .replace(/^( {6}"failurePolicy": )"(Fail|Ignore)"/gm, "$1linkerd.FailurePolicy.$2")
    .replace(/^( *)"([A-Za-z]\w*)":/gm, "$1$2:");
  return ['import * as linkerd from "@meshwright/linkerd";', "", `export const args: linkerd.MeshArgs = ${literal};`];
}

async function adoptableIn(cluster: ClusterReader, given: string | undefined): Promise<Adoptable> {
  const injector = await cluster.get(configurationRef(PROXY_INJECTOR));
  const namespace = given ?? clientConfigOf(injector)?.service?.namespace ?? DEFAULT_NAMESPACE;
  const running = await readRunning(cluster, namespace);
  const { controlPlane } = running;
  if (!controlPlane)
    throw new ClusterError(`it has no Linkerd in the namespace ${namespace}. Name another with --namespace`);
  const text = configuredValue(controlPlane.sign, "linkerdVersion");
  const version = parseVersion(text ?? "");
  if (!version || version.minor < 14)
    throw new ClusterError(
      `it runs ${quote(text ?? "an unknown release")}, and Mesh installs the published releases from 2.14 on. Upgrade it first`,
    );
  const anchors = trustRootsIn(await cluster.get(trustRootsRef(namespace)), cluster.now())[0]?.certificates ?? [];
  const signer = signerOf(running.issuer, anchors);
  if (!signer)
    throw new ClusterError(
      `the Secret ${ISSUER_SECRET} has no issuer under a root in ${TRUST_ROOTS_CONFIG_MAP}. Repair that first: \`meshwright status\` says more`,
    );
  return { ...running, controlPlane, version, anchors, signer };
}

async function bystandersOf(
  cluster: ClusterReader,
  { controlPlane, extensions, issuer, serving }: Adoptable,
): Promise<Bystanders> {
  const { namespace } = controlPlane;
  const bundle = await cluster.get({
    apiVersion: "trust.cert-manager.io/v1alpha1",
    kind: "Bundle",
    metadata: { name: TRUST_ROOTS_CONFIG_MAP },
  });
  const ref = valueAt(issuer.order, "spec", "issuerRef") as IssuerRef | undefined;
  const signing =
    ref &&
    (await cluster.get({
      apiVersion: CERT_MANAGER_API,
      kind: ref.kind ?? "Issuer",
      metadata: { name: ref.name, namespace },
    }));
  const rootSecret = valueAt(signing, "spec", "ca", "secretName") as string | undefined;
  const orders = await cluster.list(CERT_MANAGER_API, "Certificate");
  const filling = (name: string | undefined): Manifest[] =>
    orders.filter((one) => name && valueAt(one, "spec", "secretName") === name);
  const ofViz = ["tap-k8s-tls", "tap-injector-k8s-tls"]
    .flatMap(filling)
    .filter(({ metadata }) => metadata.namespace === extensions.viz?.namespace);
  // Under cert-manager, the mesh takes up a Certificate that has its Secret's name.
  const isTakenUp = (order: Manifest): boolean => !!ref && order.metadata.name === valueAt(order, "spec", "secretName");
  const held = [issuer, ...serving]
    .flatMap(({ order }) => order ?? [])
    .concat(ofViz)
    .filter((order) => !isTakenUp(order));
  // cert-manager would renew the root with a new key, which no proxy trusts.
  const ofRoot = filling(rootSecret).filter((order) => valueAt(order, "spec", "isCA"));

  const crd = await cluster.get(crdRef(SERVICE_PROFILES));
  const signs = [controlPlane, ...Object.values(extensions)].map(({ sign }) => sign);
  const { own } = await formerRecords(cluster, [...signs, ...(crd ? [crd] : [])]);
  return {
    writers: [...(bundle ? [bundle] : []), ...ofRoot, ...held],
    rootKeys: rootSecret ? [`The Secret ${rootSecret} of the ${signing!.kind} ${ref!.name}`] : [],
    records: own.map(describeObject),
  };
}
