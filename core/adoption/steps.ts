/** What an adoption leaves to its user, in order. */
import { describeObject, type Manifest } from "../kubernetes/manifest";
import { isManagedByPulumi } from "../kubernetes/ownership";
import { ISSUER_SECRET } from "../linkerd/names";
import { commandsToStop } from "../pki/cert-manager";
import { rfc3339 } from "../time";
import type { Adoptable } from "./args";
import { commandsToRelease, TAKE_OUT_OF_GIT } from "./reconcilers";

export interface Step {
  readonly text: string;
  readonly commands?: readonly string[];
}

/** Others' objects that bear on the adoption. */
export interface Bystanders {
  /** Certificates and Bundles that write what the mesh is to own, or that would change its root. */
  readonly writers: readonly Manifest[];
  /** Secrets outside the mesh that hold a root's key. */
  readonly rootKeys: readonly string[];
  /** Secrets that the update deletes. */
  readonly records: readonly string[];
}

export function stepsOf(running: Adoptable, { writers, rootKeys, records }: Bystanders, hasCharts: boolean): Step[] {
  const { controlPlane, extensions, issuer, version, webhooks } = running;
  const charts = [controlPlane, ...Object.values(extensions)];
  const reconcilers = new Map(charts.flatMap((chart) => chart.reconcilers).map((one) => [describeObject(one), one]));
  const rolling = new Set(charts.flatMap(({ workloads }) => workloads.map(describeObject)));
  const unrecorded = Object.entries(extensions).flatMap(([id, { record }]) => (record?.defaults ? [] : id));
  const injected = webhooks.filter(({ configuration }) => configuration.metadata.annotations?.[INJECT_FROM_SECRET]);
  const steps = [
    isManagedByPulumi(controlPlane.sign) && {
      text: "A Pulumi stack made this mesh. Go on only if that stack's state is lost, or it has handed the mesh over.",
    },
    !hasCharts &&
      version.text.startsWith("enterprise-") && { text: "Add your vendor's repository as controlPlane.charts." },
    unrecorded.length > 0 && {
      text: `Helm has no record of ${unrecorded.join(" and ")}. Add any values of yours that are missing here; the preview names the objects that would change.`,
    },
    ...[...reconcilers].map(([name, one]) => ({
      text: `Stop ${name}. ${TAKE_OUT_OF_GIT}`,
      commands: commandsToRelease(one),
    })),
    ...writers.map((one) => ({
      text: `Stop ${describeObject(one)}, and keep what it has written.`,
      commands: commandsToStop(one),
    })),
    ...injected.map(({ configuration: { kind, metadata } }) => ({
      text: `Stop cert-manager from writing the CA bundle of ${metadata.name}.`,
      commands: [`kubectl annotate ${kind.toLowerCase()} ${metadata.name} ${INJECT_FROM_SECRET}-`],
    })),
    {
      text:
        `Give the args to a Mesh, and run \`pulumi up\`. It may roll the pods of ${[...rolling].join(", ")}, and restarts no other pod.` +
        (records.length > 0
          ? ` It then deletes the old installer's records, which may hold keys: ${records.join(", ")}.`
          : ""),
    },
    {
      text: "After three minutes, remove adopt, and run `pulumi up` again. The API server then stops trusting the old webhook certificates.",
    },
    !issuer.order && {
      text:
        `The mesh keeps the issuer in the Secret ${ISSUER_SECRET}, which ends on ${rfc3339(issuer.chain[0]!.notAfter)}, and nothing renews it. ` +
        "If you have the root's key, give it as the root's privateKeyPem. If not, rotate to a new root without an outage: " +
        'add the root next: {}, set signer to "next", give each old root retire: true, set rotation.automatic, and run `meshwright rotate`.',
    },
    ...rootKeys.map((name) => ({ text: `${name} holds a root's key, and stays: cert-manager signs with it.` })),
  ];
  return steps.filter((step) => step !== false);
}

const INJECT_FROM_SECRET = "cert-manager.io/inject-ca-from-secret";
