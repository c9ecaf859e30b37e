/**
 * The objects of one form of an access policy. Their names hold a hash of that form, so an edit makes a whole new set
 * beside the old one. A proxy follows one Server at a time, and so never sees a policy half changed.
 */
import type { Manifest } from "../kubernetes/manifest";
import { requirements } from "../kubernetes/selectors";
import { sha256 } from "../pki/x509";
import { type AccessSettings, type Caller, POLICY_GROUP, portOf } from "./settings";

export interface Probes {
  readonly paths: readonly string[];
  /** Whether no workload showed them. A request then also needs the kubelet's User-Agent. */
  readonly isGuess: boolean;
}

export interface PolicyForm extends Omit<AccessSettings, "probePaths"> {
  readonly serverVersion: string;
  /** Only where a caller has paths. Without routes, Linkerd lets the probes through by itself. */
  readonly probes?: Probes;
}

export interface PolicyObjects {
  readonly server: Manifest;
  readonly routes: readonly Manifest[];
  readonly authentications: readonly Manifest[];
  readonly authorizations: readonly Manifest[];
}

export const POLICY_LABEL = "linkerd.meshwright.io/access-policy";
export const GRPC_PROBE = "/grpc.health.v1.Health/Check";
const EVERYWHERE = ["0.0.0.0/0", "::/0"];
const LONGEST_NAME = 30;

const trimmed = (path: string): string => path.replace(/\/$/, "");
/** Undefined for all paths. */
const pathsOf = ({ paths }: Caller): string[] | undefined => (paths?.includes("/") ? undefined : paths?.map(trimmed));

export function hasPaths({ allow }: Pick<AccessSettings, "allow">): boolean {
  return allow.some((caller) => pathsOf(caller));
}

export function policyObjects(name: string, form: PolicyForm): PolicyObjects {
  const { namespace, podSelector, allow, probes } = form;
  const port = portOf(form.port);
  const terms = requirements({ matchLabels: podSelector }).sort((a, b) => (a.key < b.key ? -1 : 1));
  const callers = allow.map((one) => [one.serviceAccount, one.namespace, one.networks, pathsOf(one)]);
  const hash = sha256(
    JSON.stringify([name, terms, port, callers, form.protocol, !!form.audit, form.serverVersion, probes]),
  ).slice(0, 8);
  const label =
    name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, LONGEST_NAME)
      .replace(/^-|-$/g, "") || "policy";
  const make = (version: string, kind: string, suffix: string, spec: object): Manifest => ({
    apiVersion: `${POLICY_GROUP}/${version}`,
    kind,
    metadata: { name: `${label}-${hash}${suffix}`, namespace, labels: { [POLICY_LABEL]: label } },
    spec,
  });
  const refTo = ({ kind, metadata }: Manifest): object => ({ group: POLICY_GROUP, kind, name: metadata.name });

  const server = make(form.serverVersion, "Server", "", {
    // The last term holds for every pod. Up to 2.17, Linkerd's validator refuses two Servers whose selectors are equal.
    podSelector: {
      matchExpressions: [...terms, { key: `linkerd.meshwright.io/not-${hash}`, operator: "DoesNotExist" }],
    },
    port,
    ...(form.protocol && { proxyProtocol: form.protocol }),
    ...(form.audit && { accessPolicy: "audit" }),
  });

  function authenticate(caller: Caller, suffix: string): Manifest[] {
    const { serviceAccount, namespace: home } = caller;
    // Linkerd makes the identities of these, with the mesh's own trust domain.
    const identity = serviceAccount
      ? { kind: "ServiceAccount", name: serviceAccount, namespace: home ?? namespace }
      : home && { kind: "Namespace", name: home };
    const networks = (caller.anyone ? EVERYWHERE : caller.networks)?.map((cidr) => ({ cidr }));
    return [
      ...(identity ? [make("v1alpha1", "MeshTLSAuthentication", suffix, { identityRefs: [identity] })] : []),
      ...(networks ? [make("v1alpha1", "NetworkAuthentication", suffix, { networks })] : []),
    ];
  }
  const authorize = (target: Manifest, needed: readonly Manifest[], suffix: string): Manifest =>
    make("v1alpha1", "AuthorizationPolicy", suffix, {
      targetRef: refTo(target),
      requiredAuthenticationRefs: needed.map(refTo),
    });
  const route = (suffix: string, matches: readonly object[]): Manifest =>
    make("v1beta3", "HTTPRoute", suffix, {
      parentRefs: [refTo(server)],
      rules: chunks(matches).map((some) => ({ matches: some })),
    });
  const below = (value: string): object[] => [{ path: { type: "PathPrefix", value } }];

  const proofs = allow.map((caller, index) => authenticate(caller, `-caller-${index}`));
  const paths = [...new Set(allow.flatMap((caller) => pathsOf(caller) ?? []))];
  const ofPaths = paths.map((path, index) => route(`-path-${index}`, below(path)));
  // A request takes only the route with the longest path, so that route needs the callers of the shorter ones too.
  const authorizations = allow.flatMap((caller, index) => {
    const own = pathsOf(caller);
    if (!own) return authorize(server, proofs[index]!, `-caller-${index}`);
    return paths.flatMap((path, at) =>
      own.some((one) => `${path}/`.startsWith(`${one}/`))
        ? authorize(ofPaths[at]!, proofs[index]!, `-caller-${index}-path-${at}`)
        : [],
    );
  });
  const kubelet = probes?.paths.length
    ? { route: route("-probes", probeMatches(probes)), proof: authenticate({ anyone: true }, "-probes") }
    : undefined;
  return {
    server,
    routes:
      paths.length > 0 ? [route("-other-paths", below("/")), ...ofPaths, ...(kubelet ? [kubelet.route] : [])] : [],
    authentications: [...proofs.flat(), ...(kubelet?.proof ?? [])],
    authorizations: [...authorizations, ...(kubelet ? [authorize(kubelet.route, kubelet.proof, "-probes")] : [])],
  };
}

function probeMatches({ paths, isGuess }: Probes): object[] {
  const headers = [{ type: "RegularExpression", name: "user-agent", value: "kube-probe/.*" }];
  return paths.map((value) => ({
    path: { type: "Exact", value },
    method: value === GRPC_PROBE ? "POST" : "GET",
    ...(isGuess && { headers }),
  }));
}

/** A rule takes eight matches at most. */
function chunks<T>(items: readonly T[], size = 8): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
