/** What the charts of viz and the CNI plugin make of their values, where a tool shows a policy no objects. */
import { toBase64 } from "../../core/kubernetes/manifest";
import { type Server, VIZ_SERVERS } from "../../core/linkerd/catalogue";
import { possibleSecrets } from "../../core/linkerd/webhooks";
import { cniObjects } from "../extensions/cni";
import { type Finding, unchecked } from "../finding";
import { type Declaration, UNKNOWN_NAME } from "../stack/objects";
import { at, type Fields, textAt, UNKNOWN } from "../stack/unknown";
import { CHART_MADE } from "./objects";
import type { ChartUse } from "./use";
import { type Values, valuesOf } from "./values";
import { parseReference } from "./version";

/** The value files that viz's chart has. Neither holds a certificate. */
const VIZ_FILES = new Map([
  ["values.yaml", {}],
  ["values-ha.yaml", {}],
]);

type Made = readonly [kind: string, name: string, fields?: Fields];

export function extensionChart(use: ChartUse): { declarations: Declaration[]; findings: Finding[] } {
  const name = use.local?.name ?? parseReference(use.reference ?? "").name;
  const namespace = textAt(use.namespace) ?? UNKNOWN_NAME;
  const declare = ([kind, name, fields]: Made): Declaration => ({
    resource: use.resource,
    kind,
    body: { metadata: { name, namespace }, ...fields },
    isPatch: false,
    via: use.subject.title,
    chart: { isPartial: false, isRewritten: kind !== "Secret" && (use.rewrites?.(kind) ?? false) },
  });
  if (name === "linkerd2-cni") {
    return { declarations: cniObjects(namespace).map(({ kind, name }) => declare([kind, name])), findings: [] };
  }
  if (name !== "linkerd-viz") return { declarations: [], findings: [] };

  const given = valuesOf([{ values: use.local?.defaults ?? {} }, ...use.layers], VIZ_FILES);
  const reason = `may take the certificates of tap and tap-injector from ${given.hidden.join(" and ")}.`;
  return {
    declarations: VIZ_SERVERS.flatMap((server) => serverObjects(server, namespace, given, use)).map(declare),
    findings: given.hidden.length > 0 ? [unchecked(use.subject, reason)] : [],
  };
}

function serverObjects(server: Server, namespace: string, { values, hidden }: Values, use: ChartUse): Made[] {
  const own = (key: string): unknown => at(values, server.id, key) || undefined;
  const isOpen = hidden.length > 0 || (use.omitsCertificates && at(values, server.id) !== undefined);
  const pem = (key: string): unknown => textAt(own(key))?.trim() ?? own(key) ?? (isOpen ? UNKNOWN : CHART_MADE);
  const [crtPEM, keyPEM, bundle] = ["crtPEM", "keyPEM", "caBundle"].map(pem);
  // One finding already says that the values cannot be seen.
  if (hidden.length > 0 && typeof crtPEM !== "string" && typeof bundle !== "string") return [];

  const isInjected = typeof bundle !== "string" && (own("injectCaFrom") ?? own("injectCaFromSecret"));
  const caBundle = typeof bundle === "string" ? toBase64(bundle) : isInjected ? UNKNOWN : bundle;
  const client = { service: { name: server.service, namespace }, caBundle };
  const fields = server.kind === "APIService" ? { spec: client } : { webhooks: [{ clientConfig: client }] };
  const front: Made = [server.kind, server.configuration, fields];
  if (own("externalSecret") || (hidden.length > 0 && typeof crtPEM !== "string")) return [front];
  const [{ name, certificate, key }] = possibleSecrets(server);
  return [front, ["Secret", name, { stringData: { [certificate]: crtPEM, [key]: keyPEM } }]];
}
