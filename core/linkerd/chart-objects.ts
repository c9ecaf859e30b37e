/** What becomes of the objects that Linkerd's control-plane chart renders. */
import { isDeepStrictEqual } from "node:util";
import { requirements } from "../kubernetes/selectors";
import { sha256 } from "../pki/x509";
import type { Problem } from "../problems";
import type { AdmissionRule, WebhookId } from "./catalogue";
import { type Bundles, type ChartInput, webhookEntries } from "./chart-values";
import type { WebhookConfiguration, WebhookEntry } from "./webhooks";

/** The chart gets these in place of the bundles: one unknown value would make it render nothing in a preview. */
export const PLACEHOLDERS: Bundles = {
  trustAnchorsPem: "meshwright-trust-anchors-placeholder",
  webhookCaBundlePem: "meshwright-webhook-ca-placeholder",
};

/** What the chart writes into its pods' trust-root annotation when given the placeholder. */
export const PLACEHOLDER_HASH = sha256(PLACEHOLDERS.trustAnchorsPem);

/** The `values` text of `linkerd-config`, with the real bundles. A JSON string is a YAML scalar. */
export function withBundles(values: string, bundles: Bundles): string {
  return values
    .replaceAll(PLACEHOLDERS.trustAnchorsPem, () => JSON.stringify(bundles.trustAnchorsPem))
    .replaceAll(PLACEHOLDERS.webhookCaBundlePem, () => JSON.stringify(bundles.webhookCaBundlePem));
}

/** Our entry for each configuration that we own, by the configuration's name. */
export type OwnWebhooks = Record<string, { id: WebhookId; entry: WebhookEntry }>;

export function ownWebhooks(given: ChartInput): OwnWebhooks {
  return Object.fromEntries(
    webhookEntries(given).map(([{ configuration, id }, entry]) => [configuration, { id, entry }]),
  );
}

/** The chart's switches for the Gateway API's CRDs, under the names of every version. */
export function crdValues(gatewayApi: boolean): Record<string, boolean> {
  const switches = ["installGatewayAPI", "enableHttpRoutes", "enableTlsRoutes", "enableTcpRoutes"];
  return Object.fromEntries(switches.map((name) => [name, gatewayApi]));
}

/** Each request that the rules match, so that the order and grouping of rules make no difference. */
function requestsOf(rules: readonly AdmissionRule[] = []): Set<string> {
  return new Set(
    rules.flatMap(({ operations, apiGroups, apiVersions, resources, scope = "*" }) =>
      operations.flatMap((operation) =>
        apiGroups.flatMap((group) =>
          apiVersions.flatMap((version) =>
            resources.map((resource) => [operation, group, version, resource, scope].join()),
          ),
        ),
      ),
    ),
  );
}

/** What would be lost if our configuration stood in for the chart's. */
export function webhookDifferences(chart: WebhookConfiguration, { id, entry }: OwnWebhooks[string]): Problem[] {
  const problem = (field: string, message: string): Problem => ({ path: `webhooks.${id}${field}`, message });
  const [theirs, ...others] = chart.webhooks;
  if (
    !theirs ||
    others.length > 0 ||
    theirs.name !== entry.name ||
    theirs.clientConfig.service?.name !== entry.clientConfig.service?.name
  ) {
    const names = chart.webhooks.map(({ name }) => name).join(", ");
    const fix = "Upgrade this package, or install the chart elsewhere with webhooks.enabled set to false.";
    return [problem("", `the chart's ${chart.metadata.name} has other webhooks or Services (${names}). ${fix}`)];
  }

  const problems: Problem[] = [];
  if (!isDeepStrictEqual(requestsOf(theirs.rules), requestsOf(entry.rules))) {
    const fix = `Set linkerdVersion to the chart's release. If it is already, set this to ${JSON.stringify(theirs.rules)}`;
    problems.push(problem(".rules", `the chart's rules differ from the mesh's. ${fix}`));
  }
  for (const field of ["namespaceSelector", "objectSelector"] as const) {
    const ours = requirements(entry[field]);
    const missing = requirements(theirs[field]).filter((term) => !ours.some((own) => isDeepStrictEqual(own, term)));
    if (missing.length > 0) {
      problems.push(
        problem(`.${field}`, `the chart excludes more. Add to matchExpressions: ${JSON.stringify(missing)}`),
      );
    }
  }
  return problems;
}

/** On `linkerd-config`: the fingerprint of a chart and values that have passed, and so need no second rendering. */
export const CHECKED_ANNOTATION = "linkerd.meshwright.io/chart-checked";
