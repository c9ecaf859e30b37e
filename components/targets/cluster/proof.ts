/** A webhook fails closed only once the API server has called that very server, and verified it. */
import { tryServer } from "../../../cluster/trial";
import { DEFAULT_PROPAGATION_SECONDS } from "../../../core/args/defaults";
import { contains, coreRef, describeObject, fromBase64, qualifiedName } from "../../../core/kubernetes/manifest";
import type { CallFault } from "../../../core/linkerd/admission";
import {
  FailurePolicy,
  possibleSecrets,
  type WebhookConfiguration,
  type WebhookEntry,
} from "../../../core/linkerd/webhooks";
import { chainOf } from "../../../core/pki/x509";
import type { Problem } from "../../../core/problems";
import { seenBy } from "../../../core/rotation/blockers";
import { certificateIn, certificatesIn } from "../../../core/rotation/live";
import { later, SECOND } from "../../../core/time";
import type { Scope } from "../../scope/scope";

/** For a ready pod to show among its Service's endpoints, and for the nodes to route to it. */
export const PATIENCE = 15 * SECOND;

const OPEN = "Until then, set its failurePolicy to Ignore.";
const CAUSES: Readonly<Record<CallFault, string>> = {
  noService: `does not exist. Install the control plane first, and leave none of it out of the update. ${OPEN}`,
  noEndpoints: `has no endpoints. Read the events and logs of its pods, and update again once one is ready. ${OPEN}`,
  timeout: `does not answer before the timeout. Allow TCP 8443 and 9443 from the API server to the nodes. ${OPEN}`,
  certificate:
    "has a certificate that the CA bundle does not cover. Give the roots of the serving certificates, or restart its pods.",
  other: `cannot be called. Check its pods, and the route from the API server to them. ${OPEN}`,
};

/** For the moment before a configuration is created or updated. */
export async function unprovenEntries(scope: Scope, wanted: WebhookConfiguration): Promise<Problem[]> {
  const cluster = await scope.sources.cluster();
  const live = (await cluster.getNow(wanted)) as WebhookConfiguration | undefined;
  const isClosed = ({ failurePolicy }: WebhookEntry): boolean => failurePolicy !== FailurePolicy.Ignore;
  const closedNow = ({ name }: WebhookEntry): WebhookEntry[] =>
    (live?.webhooks ?? []).filter((one) => one.name === name && isClosed(one));
  const isProven = (entry: WebhookEntry): boolean =>
    closedNow(entry).some(({ clientConfig }) => contains(clientConfig, entry.clientConfig));
  const propagationSeconds =
    scope.evidence.declared("trust")[0]?.settings.propagationSeconds ?? DEFAULT_PROPAGATION_SECONDS;

  const problems: Problem[] = [];
  for (const entry of wanted.webhooks.filter((one) => isClosed(one) && !isProven(one))) {
    const service = entry.clientConfig.service!;
    let fault = await tryServer(cluster, entry, later(cluster.now(), PATIENCE));
    if (!fault) continue;
    const secretRef = coreRef("Secret", possibleSecrets({ service: service.name })[0].name, service.namespace);
    const secret = certificateIn(await cluster.getNow(secretRef), cluster.now());
    const covers = ({ clientConfig }: WebhookEntry): boolean =>
      !!secret[0] && !!chainOf(secret[0].certificates, certificatesIn(fromBase64(clientConfig.caBundle ?? "")));
    // The server may have yet to load a certificate that the bundle does cover.
    if (fault.cause === "certificate" && covers(entry))
      fault = await tryServer(cluster, entry, seenBy(secret, { propagationSeconds }));
    // After `abandon`, it is the old bundle that would lock the cluster out, as soon as the server loads its Secret.
    if (covers(entry) && closedNow(entry).some((old) => !covers(old))) continue;
    if (!fault) continue;
    const cause = `Service ${qualifiedName({ metadata: service })} ${CAUSES[fault.cause]}`;
    const reason = fault.reason ? `\nThe API server says: ${fault.reason}` : "";
    const message = `would refuse every request, so it stays as it is. ${cause}${reason}`;
    problems.push({ path: describeObject(wanted), message });
  }
  return problems;
}
