/** That many objects, in fours that refer to each other as an application's do. */
export function apps(count) {
  const app = (name) => {
    const labels = { app: name };
    const container = { name: "app", image: "example.com/app:1", envFrom: [{ configMapRef: { name } }] };
    const template = { metadata: { labels }, spec: { serviceAccountName: name, containers: [container] } };
    return [
      { apiVersion: "v1", kind: "ServiceAccount" },
      { apiVersion: "v1", kind: "ConfigMap", data: { mode: "plain" } },
      { apiVersion: "v1", kind: "Service", spec: { selector: labels, ports: [{ port: 80 }] } },
      { apiVersion: "apps/v1", kind: "Deployment", spec: { selector: { matchLabels: labels }, template } },
    ].map((object) => ({ ...object, metadata: { name, namespace: "default", labels } }));
  };
  return Array.from({ length: Math.ceil(count / 4) }, (_, index) => app(`app-${index}`))
    .flat()
    .slice(0, count);
}
