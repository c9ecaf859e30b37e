/** Proof that the API server can call a webhook's server and verifies it, before any real request depends on that. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { coreRef } from "../core/kubernetes/manifest";
import type { CallFault } from "../core/linkerd/admission";
import { ADMISSION_API, type WebhookEntry } from "../core/linkerd/webhooks";
import { SECOND } from "../core/time";
import { backingOf, callFaultOf, REFUSALS } from "./admission";
import type { Cluster } from "./cluster";

export interface TrialFault {
  readonly cause: CallFault;
  /** The API server's own words, if it tried a call. */
  readonly reason?: string;
}

/** The name of a Service that never exists. */
export const TRIAL_END = "meshwright-trial-end";
const TRIAL_LABEL = "linkerd.meshwright.io/trial";
const [SERVER, END] = ["server.trial.linkerd.meshwright.io", "end.trial.linkerd.meshwright.io"];

/**
 * Sends dry runs through a configuration that selects nothing else, until one is answered or `deadline` has passed.
 * Mutating webhooks run first and in the order of their names, and the second entry here always fails. So an error that
 * names that entry proves that the first was answered, and no other controller, quota or Pod Security has a say.
 */
export async function tryServer(
  cluster: Cluster,
  entry: WebhookEntry,
  deadline: Date,
): Promise<TrialFault | undefined> {
  const { clientConfig, timeoutSeconds, admissionReviewVersions } = entry;
  const service = clientConfig.service!;
  const labels = { [TRIAL_LABEL]: randomUUID() };
  const common = {
    failurePolicy: "Fail",
    sideEffects: "None",
    admissionReviewVersions,
    timeoutSeconds,
    objectSelector: { matchLabels: labels },
    rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"] }],
  };
  const configuration = {
    apiVersion: ADMISSION_API,
    kind: "MutatingWebhookConfiguration",
    metadata: { name: `0-${service.name}-trial` },
    webhooks: [
      { ...common, name: SERVER, clientConfig },
      { ...common, name: END, clientConfig: { service: { ...service, name: TRIAL_END } } },
    ],
  };

  async function attempt(): Promise<TrialFault | undefined> {
    const body = { ...coreRef("ConfigMap", "meshwright-trial"), metadata: { name: "meshwright-trial", labels } };
    const path = `/api/v1/namespaces/${service.namespace}/configmaps?dryRun=All`;
    const { message: reason = "it has not loaded the trial" } = await cluster.send(path, {
      method: "POST",
      body,
      expected: REFUSALS,
    });
    // Linkerd's validators deny an object of another kind, or answer without its ID. Either is an answer.
    const isAnswer = [END, `"${SERVER}" denied`, "received invalid webhook response"].some((sign) =>
      reason.includes(sign),
    );
    if (isAnswer && (reason.includes(END) || reason.includes(SERVER))) return undefined;
    return {
      cause: reason.includes(SERVER) ? callFaultOf(reason) : "other",
      reason: reason.replace(/^.*?call webhook: /, ""),
    };
  }

  // A killed update may have left one.
  await cluster.remove(configuration);
  await cluster.create(configuration);
  try {
    for (let pause = 20; ; pause = Math.min(2 * pause, SECOND)) {
      await sleep(pause);
      // A pod that is ending still answers for a moment, so the Service needs a ready one too.
      const backing = await backingOf(cluster, service);
      const fault = backing === "ready" ? await attempt() : { cause: backing };
      if (!fault || cluster.now() >= deadline) return fault;
    }
  } finally {
    await cluster.remove(configuration);
  }
}
