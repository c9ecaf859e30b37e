import assert from "node:assert/strict";
import { applyOverlay } from "../../../core/overlay/apply";
import { assertRefused, object, secret, service } from "../../support/manifests";

const POLICY = "policy.linkerd.io";
const GATEWAY = "gateway.networking.k8s.io";

/**
 * Builds the same manifests twice: as declared, and as they should come out. `n` gives an object's name and `ns` is the
 * namespace, so whatever is written without them must stay.
 */
function assertFollows(build, more = {}) {
  const result = applyOverlay(build(String, "web"), { namePrefix: "a-", nameSuffix: "-z", namespace: "demo", ...more });
  assert.deepEqual(
    result,
    build((name) => `a-${name}-z`, "demo"),
  );
}

describe("references", () => {
  for (const group of ["traefik.io", "traefik.containo.us"]) {
    it(`follow in ${group}`, () =>
      assertFollows((n, ns) => {
        const traefik = (kind, name, spec = {}) => object(`${group}/v1alpha1`, kind, `${ns}/${name}`, { spec });
        const annotations = {
          "traefik.ingress.kubernetes.io/router.middlewares": `gzip@file, ${ns}-${n("log-in")}@kubernetescrd`,
        };
        return [
          service(`${ns}/${n("shop")}`),
          secret(`${ns}/${n("cert")}`),
          traefik("Middleware", n("log-in"), { errors: { service: { name: n("shop") } } }),
          traefik("MiddlewareTCP", n("limit")),
          traefik("ServersTransport", n("mtls"), { rootCAsSecrets: [n("cert"), "elsewhere"] }),
          traefik("TLSStore", "default", { defaultCertificate: { secretName: n("cert") } }),
          traefik("TraefikService", n("split"), { mirroring: { name: n("shop"), mirrors: [{ name: n("shop") }] } }),
          traefik("IngressRoute", n("http"), {
            routes: [
              {
                middlewares: [{ name: n("log-in"), namespace: ns }, { name: "limit" }],
                services: [
                  { name: n("shop"), serversTransport: n("mtls") },
                  { name: n("split"), kind: "TraefikService" },
                  { name: "shop", kind: "TraefikService" },
                  { name: "shop", namespace: "other" },
                ],
              },
            ],
            tls: { store: { name: "default" } },
          }),
          traefik("IngressRouteTCP", n("tcp"), { routes: [{ middlewares: [{ name: n("limit") }] }] }),
          traefik("IngressRouteUDP", n("udp"), { routes: [{ services: [{ name: n("shop") }] }] }),
          object("networking.k8s.io/v1", "Ingress", `${ns}/${n("in")}`, { metadata: { annotations } }),
        ];
      }));
  }

  it("follow in the Gateway API, by each reference's group and kind", () =>
    assertFollows((n, ns) => {
      const gateway = (kind, id, spec = {}) => object(`${GATEWAY}/v1`, kind, id, { spec });
      return [
        service(`${ns}/${n("shop")}`),
        secret(`${ns}/${n("cert")}`),
        object("traefik.io/v1alpha1", "Middleware", `${ns}/${n("auth")}`),
        gateway("GatewayClass", n("class")),
        gateway("Gateway", `${ns}/${n("edge")}`, {
          gatewayClassName: n("class"),
          listeners: [{ name: "edge", tls: { certificateRefs: [{ name: n("cert") }] } }],
        }),
        gateway("GRPCRoute", `${ns}/${n("route")}`, {
          parentRefs: [
            { name: n("edge"), sectionName: "edge" },
            { name: n("shop"), kind: "Service", group: "" },
            { name: "shop" },
          ],
          rules: [
            {
              backendRefs: [
                { name: n("shop") },
                { name: "shop", group: "multicluster.x-k8s.io", kind: "ServiceImport" },
              ],
              filters: [
                { requestMirror: { backendRef: { name: n("shop"), namespace: ns } } },
                { extensionRef: { group: "traefik.io", kind: "Middleware", name: n("auth") } },
              ],
            },
          ],
        }),
        gateway("ReferenceGrant", `${ns}/${n("grant")}`, {
          from: [{ namespace: ns }, { namespace: "other" }],
          to: [{ group: "", kind: "Secret", name: n("cert") }],
        }),
      ];
    }));

  it("follow in Linkerd's policies, identities and profiles", () =>
    assertFollows((n, ns) => {
      const policy = (kind, name, spec = {}) => object(`${POLICY}/v1alpha1`, kind, `${ns}/${n(name)}`, { spec });
      const identities = [n("client"), "*", "stranger"].map(
        (name, index) => `${name}.${index ? "other" : ns}.serviceaccount.identity.linkerd.cluster.local`,
      );
      const server = { group: POLICY, kind: "Server", name: n("http") };
      return [
        service(`${ns}/${n("shop")}`),
        object("v1", "ServiceAccount", `${ns}/${n("client")}`),
        policy("Server", "http"),
        policy("HTTPRoute", "route", { parentRefs: [server, { group: "core", kind: "Service", name: n("shop") }] }),
        policy("MeshTLSAuthentication", "by-name", { identities }),
        policy("MeshTLSAuthentication", "by-ref", {
          identityRefs: [
            { kind: "ServiceAccount", name: n("client") },
            { kind: "Namespace", name: ns },
            { kind: "Namespace", name: "other" },
          ],
        }),
        policy("AuthorizationPolicy", "allow", {
          targetRef: server,
          requiredAuthenticationRefs: [{ group: POLICY, kind: "MeshTLSAuthentication", name: n("by-ref") }],
        }),
        policy("HTTPLocalRateLimitPolicy", "limit", {
          targetRef: server,
          overrides: [{ clientRefs: [{ kind: "ServiceAccount", name: n("client"), namespace: ns }] }],
        }),
        policy("ServerAuthorization", "old", {
          server: { name: n("http") },
          client: { meshTLS: { serviceAccounts: [{ name: n("client") }] } },
        }),
        object("linkerd.io/v1alpha2", "ServiceProfile", `${ns}/${n("shop")}.${ns}.svc.cluster.local`),
      ];
    }));

  it("move a namespace's default account with it, and leave another namespace's", () =>
    assertFollows((n, ns) => [
      object("rbac.authorization.k8s.io/v1", "RoleBinding", `${ns}/${n("view")}`, {
        subjects: [ns, "monitoring"].map((namespace) => ({ kind: "ServiceAccount", name: "default", namespace })),
      }),
    ]));

  it("can be extended by the overlay", () => {
    const from = "Backup.example.test";
    const references = [
      { from, path: "spec.stores[].login.name", to: "Secret" },
      { from, path: 'metadata.annotations["example.test/notify"]', to: "Service" },
    ];
    assertFollows(
      (n, ns) => [
        secret(`${ns}/${n("key")}`),
        service(`${ns}/${n("hook")}`),
        object("example.test/v1", "Backup", `${ns}/${n("nightly")}`, {
          metadata: { annotations: { "example.test/notify": n("hook") } },
          spec: {
            stores: [{ login: { name: n("key") } }, { login: { name: "key", namespace: "other" } }],
            note: "key",
          },
        }),
      ],
      { references },
    );
  });

  it("refuse a rule that could never match", () => {
    assertRefused(
      () => applyOverlay([], { references: [{ from: "example.test/v1/Backup", path: "spec..name" }] }),
      /^references\[0\].from: .*such as "Deployment.apps"/,
      /^references\[0\].path: "spec..name" is not valid/,
    );
  });
});
