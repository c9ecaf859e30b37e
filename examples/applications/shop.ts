import * as linkerd from "@meshwright/linkerd";
import * as k8s from "@pulumi/kubernetes";

/** Two services. Anyone may call `web`, and only `web` may call `cart`. */
export function shopStack(provider: k8s.Provider): object {
  // `name` resolves only once the injector works there, so no pod below starts without its proxy.
  const { name: namespace } = new linkerd.MeshedNamespace(
    "shop",
    { defaultPolicy: linkerd.InboundPolicy.Deny },
    { provider },
  );

  function service(name: string, allow: linkerd.CallerArgs[]): void {
    const labels = { app: name };
    const metadata = { name, namespace };
    const policy = new linkerd.AccessPolicy(
      name,
      { namespace, podSelector: labels, port: "http", allow, probePaths: ["/readyz"] },
      { provider },
    );
    const account = new k8s.core.v1.ServiceAccount(name, { metadata }, { provider });
    const container = {
      name,
      image: "ghcr.io/stefanprodan/podinfo:6.7.1",
      ports: [{ name: "http", containerPort: 9898 }],
      readinessProbe: { httpGet: { path: "/readyz", port: "http" } },
    };
    const template = {
      metadata: { labels },
      spec: { serviceAccountName: account.metadata.name, containers: [container] },
    };
    new k8s.apps.v1.Deployment(
      name,
      { metadata, spec: { selector: { matchLabels: labels }, template } },
      { provider, dependsOn: policy },
    );
    new k8s.core.v1.Service(
      name,
      { metadata, spec: { selector: labels, ports: [{ port: 80, targetPort: "http" }] } },
      { provider },
    );
  }

  service("web", [{ anyone: true }]);
  service("cart", [{ serviceAccount: "web" }, { namespace: "monitoring", paths: ["/metrics"] }]);
  return { namespace };
}
