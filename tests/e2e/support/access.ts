import { serveKind } from "./meshwright";

const KINDS = {
  servers: ["Server", "v1beta1"],
  httproutes: ["HTTPRoute", "v1beta3"],
  authorizationpolicies: ["AuthorizationPolicy", "v1alpha1"],
  meshtlsauthentications: ["MeshTLSAuthentication", "v1alpha1"],
  networkauthentications: ["NetworkAuthentication", "v1alpha1"],
};

export const policyPath = (plural) => `/apis/policy.linkerd.io/${KINDS[plural][1]}/namespaces/shop/${plural}`;

/** Stand-ins for the CRDs of Linkerd 2.14, which the small charts lack. */
export const servePolicyKinds = (sandbox) =>
  Promise.all(
    Object.entries(KINDS).map(([plural, [kind, version]]) =>
      serveKind(sandbox, "policy.linkerd.io", kind, version, "Namespaced", plural),
    ),
  );

/** Those in the namespace `shop`. */
export async function policyObjectsIn({ api }) {
  const lists = Object.entries(KINDS).map(async ([plural, [kind]]) =>
    (await api.list(policyPath(plural))).map((one) => ({ ...one, kind })),
  );
  return (await Promise.all(lists)).flat();
}
