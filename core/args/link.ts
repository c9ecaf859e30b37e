/** The rules and defaults for `ClusterLink`'s args. */
import { z } from "zod";
import { isRecord } from "../kubernetes/manifest";
import { narrow } from "../kubernetes/selectors";
import { EXTENSIONS } from "../linkerd/extensions";
import { DEFAULT_SELECTORS, GATEWAY, LinkMode, type LinkSettings, REMOTE_ACCOUNT } from "../linkerd/link";
import { DEFAULT_NAMESPACE } from "../linkerd/names";
import { quote, when } from "../problems";
import { plain, whole, withFacts } from "./facts";
import { certificatesPem, context, dnsLabel, group, peer, plainFlag, selector, withRules } from "./fields";
import { naming } from "./stand-ins";

const LINK_NAMESPACE = EXTENSIONS.multicluster.namespace;

const address = z.string().refine((text) => z.union([z.ipv6(), z.hostname()]).safeParse(text).success, {
  error: ({ input }) => `${quote(input)} is not valid: use one IP address or host name, with no port`,
});
const keys = z.array(z.string().regex(/^[^\s,]+$/, "give one key in each item")).optional();

const remote = peer.safeExtend({
  // A kubeconfig in this field would reach the state in clear.
  context: context.regex(/^[^\n{]+$/, "use the context's name, and put a kubeconfig into kubeconfig").optional(),
  multiclusterNamespace: dnsLabel.optional(),
  apiServerAddress: z.url({ protocol: /^https$/, error: "use a URL such as https://10.0.0.1:6443" }).optional(),
  serviceAccountName: z.hostname("use the service account's name alone").optional(),
});

const fields = z.strictObject({
  clusterName: plain(dnsLabel),
  remote: plain(remote),
  mode: plain(z.enum(LinkMode)).optional(),
  namespace: naming(dnsLabel).optional(),
  multiclusterNamespace: dnsLabel.optional(),
  gateway: group({
    name: dnsLabel.optional(),
    namespace: dnsLabel.optional(),
    addresses: whole(z.array(address).min(1)).optional(),
    port: z.int().min(1).max(65_535).optional(),
  }).optional(),
  selector: selector.optional(),
  remoteDiscoverySelector: selector.optional(),
  federatedServiceSelector: selector.optional(),
  excludedLabels: keys,
  excludedAnnotations: keys,
  trustAnchorsPem: certificatesPem.optional(),
  adopt: plainFlag,
});

type Given = z.infer<typeof fields>;

const UNUSED: Readonly<Record<LinkMode, (keyof Given)[]>> = {
  [LinkMode.Gateway]: [],
  [LinkMode.Flat]: ["gateway", "selector"],
  [LinkMode.Federated]: ["gateway", "selector", "remoteDiscoverySelector"],
};

export const linkSchema = withRules(withFacts(fields, { depth: 8 }), (given) => {
  const { mode = LinkMode.Gateway, namespace = DEFAULT_NAMESPACE, multiclusterNamespace = LINK_NAMESPACE } = given;
  return [
    ...UNUSED[mode].flatMap((arg) =>
      when(isRecord(given[arg]), arg, `has no effect in the mode ${quote(mode)}: remove it, or change mode`),
    ),
    ...when(
      namespace === multiclusterNamespace,
      given.multiclusterNamespace ? "multiclusterNamespace" : "namespace",
      `${quote(namespace)} cannot be both: namespace is Linkerd's own, and multiclusterNamespace is the extension's`,
    ),
  ];
});

export function linkSettingsOf(given: Given): LinkSettings {
  const { clusterName, mode = LinkMode.Gateway, remote, gateway = {} } = given;
  const { namespace = DEFAULT_NAMESPACE, multiclusterNamespace = LINK_NAMESPACE } = given;
  const { multiclusterNamespace: there = multiclusterNamespace, serviceAccountName = REMOTE_ACCOUNT } = remote;
  const selecting = (arg: keyof typeof DEFAULT_SELECTORS): object =>
    narrow([], given[arg] ?? DEFAULT_SELECTORS[arg]) ?? {};
  return {
    clusterName,
    namespace,
    multiclusterNamespace,
    remote: {
      context: remote.context,
      namespace: remote.namespace ?? namespace,
      multiclusterNamespace: there,
      apiServerAddress: remote.apiServerAddress,
      serviceAccountName,
    },
    gateway:
      mode === LinkMode.Gateway
        ? { ...gateway, name: gateway.name ?? GATEWAY, namespace: gateway.namespace ?? there }
        : undefined,
    selectors: {
      ...(mode === LinkMode.Gateway && { selector: selecting("selector") }),
      // To Linkerd, an empty selector selects nothing.
      remoteDiscoverySelector: mode === LinkMode.Federated ? {} : selecting("remoteDiscoverySelector"),
      federatedServiceSelector: selecting("federatedServiceSelector"),
    },
    excludedLabels: given.excludedLabels ?? [],
    excludedAnnotations: given.excludedAnnotations ?? [],
    adopt: given.adopt ?? false,
  };
}
