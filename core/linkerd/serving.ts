/** Whether the control plane runs and its webhooks answer, in words. */
import { describeObject, type Manifest } from "../kubernetes/manifest";
import { desiredPods, troubleOf } from "../kubernetes/replicas";
import { count } from "../problems";
import type { Admission, Backing, CallFault } from "./admission";
import { PROXY_INJECTOR, type Server } from "./catalogue";
import { RESTORE } from "./health";
import { CNI_RESOURCE_LABEL, CONTROL_PLANE_DEPLOYMENTS, CONTROL_PLANE_NS_LABEL } from "./names";
import { entryName, type WebhookConfiguration } from "./webhooks";

export interface Shortfall {
  /** Whether no pod is ready. */
  readonly isDown: boolean;
  readonly message: string;
}

const CALL_FIXES: Readonly<Record<CallFault, string>> = {
  noService: `Its Service is missing. ${RESTORE}`,
  noEndpoints: "Read the events and logs of its pods.",
  timeout: "Allow TCP 8443 from the API server to the nodes.",
  certificate: `Its certificate does not fit its caBundle. ${RESTORE}`,
  other: "Read the logs of its pods, and check its Service's port.",
};

/** `deployments` are those in Linkerd's namespace. */
export function shortfallsOf(deployments: readonly Manifest[], namespace: string): Shortfall[] {
  return CONTROL_PLANE_DEPLOYMENTS.flatMap((name) => {
    const deployment = deployments.find(({ metadata }) => metadata.name === name);
    if (!deployment) return { isDown: true, message: `Deployment ${namespace}/${name} is missing. ${RESTORE}` };
    const { readyReplicas: ready = 0 } = (deployment.status ?? {}) as { readyReplicas?: number };
    const [desired, trouble] = [desiredPods(deployment), troubleOf(deployment)];
    if (ready > 0 && ready >= desired && !trouble) return [];
    const fix = desired === 0 ? "Scale it up." : `See \`kubectl -n ${namespace} describe deployment,pod\`.`;
    const state = `${ready} of ${count(desired, "pod")} ready${trouble ? ` (${trouble})` : ""}`;
    return { isDown: ready === 0, message: `${describeObject(deployment)} has ${state}. ${fix}` };
  });
}

export function absenceFault({ shortName, kind, configuration, id }: Server): string {
  const effect = id === PROXY_INJECTOR.id ? "no new pod gets a proxy" : `the ${shortName} is never called`;
  return `${kind} ${configuration} is missing, so ${effect}. ${RESTORE}`;
}

/** What `linkerd check` asks of one of the control plane's configurations. */
export function configurationFaults(configuration: Manifest): string[] {
  const { labels = {} } = configuration.metadata;
  const { length } = (configuration as WebhookConfiguration).webhooks ?? [];
  return [
    length !== 1 && `has ${count(length, "webhook")}, and Linkerd needs exactly one. ${RESTORE}`,
    !(CONTROL_PLANE_NS_LABEL in labels) &&
      `lacks the label ${CONTROL_PLANE_NS_LABEL}, by which Linkerd finds it. Add it.`,
    CNI_RESOURCE_LABEL in labels && `has the label ${CNI_RESOURCE_LABEL}, which hides it from Linkerd. Remove it.`,
  ].flatMap((fault) => (fault ? `${describeObject(configuration)} ${fault}` : []));
}

export function backingFaults({ shortName }: Server, service: string, backing: Backing): string[] {
  if (backing === "ready") return [];
  const state = backing === "noService" ? `is missing. ${RESTORE}` : `has no ready endpoint. ${CALL_FIXES[backing]}`;
  return [`The ${shortName} cannot be called: Service ${service} ${state}`];
}

/** Undefined where the trial does not tell whether the injector works. */
export function admissionFaults(admission: Admission, namespace: string): string[] | undefined {
  const pod = `A trial pod in ${namespace}`;
  if (admission.result === "injected") return [];
  if (admission.result === "notInjected")
    return [
      `${pod} asked for a proxy, and was admitted without one. Check that the API server can reach the injector: its log names a failed call.`,
    ];
  if (admission.result === "unreachable")
    return [
      `${pod} was refused, since the injector cannot be called (${admission.reason}). ${CALL_FIXES[admission.cause]}`,
    ];
  if (admission.result === "denied" && admission.webhook === entryName(PROXY_INJECTOR))
    return [`${pod} was refused by the injector (${admission.reason}). Read the logs of its pods.`];
  return undefined;
}
