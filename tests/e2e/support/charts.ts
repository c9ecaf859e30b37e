import * as fs from "node:fs";
import * as path from "node:path";
import * as YAML from "yaml";
import { referenceData, ROOT, SANDBOX_CHART_VALUES } from ".";

/** Our own stand-in for Linkerd's charts. */
export const SMALL_CHARTS = { charts: path.join(ROOT, "tests/e2e/charts"), linkerdVersion: "2.20" };

/** Linkerd's own charts, if `LINKERD_CHARTS` names their folder. */
export const REAL_CHARTS = process.env.LINKERD_CHARTS ? chartsIn(path.resolve(process.env.LINKERD_CHARTS)) : undefined;

/** One of Linkerd's releases, if `LINKERD_RELEASES` names a folder that has its charts in a folder of that name. */
export function realRelease(name) {
  const folder = process.env.LINKERD_RELEASES && path.resolve(process.env.LINKERD_RELEASES, name);
  return folder && fs.existsSync(folder) ? chartsIn(folder) : undefined;
}

function chartsIn(charts) {
  const values = YAML.parse(fs.readFileSync(path.join(charts, "linkerd-control-plane/values.yaml"), "utf8"));
  return { charts, linkerdVersion: values.linkerdVersion };
}

/** The config keys that install one of these sets of charts. */
export function withCharts({ charts, linkerdVersion }, values = {}) {
  return { linkerdVersion, controlPlane: { charts, values: { ...SANDBOX_CHART_VALUES, ...values } } };
}

/** Charts that give back Linkerd's rendered HA install, with the bundles as values. Undefined without the data. */
export function chartsFromRender(folder) {
  const renders = referenceData("linkerd-renders/edge-26.8.3");
  if (!renders) return undefined;
  const read = (file) =>
    YAML.parseAllDocuments(fs.readFileSync(path.join(renders, file), "utf8"), { uniqueKeys: false })
      .map((document) => document.toJS())
      .filter(Boolean);

  const objects = read("control-plane-ha-external-secrets.yaml").filter(
    ({ metadata }) => metadata.name !== "linkerd-identity-trust-roots",
  );
  for (const { metadata, data, spec } of objects) {
    if (spec?.template) spec.template.metadata.annotations["linkerd.io/trust-root-sha256"] = "@hash@";
    if (metadata.name !== "linkerd-config") continue;
    const values = YAML.parse(data.values);
    values.identityTrustAnchorsPEM = "ANCHORS@";
    values.identity.externalCA = true;
    for (const key of ["proxyInjector", "profileValidator", "policyValidator"]) values[key].caBundle = "BUNDLE@";
    data.values = YAML.stringify(values, { version: "1.1" });
  }

  for (const [name, content] of Object.entries({
    "linkerd-crds": read("crds.yaml"),
    "linkerd-control-plane": objects,
  })) {
    const template = content
      .map((object) => YAML.stringify(object, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 }))
      .join("---\n")
      .replaceAll("{{", '{{ "{{" }}')
      .replaceAll("@hash@", "{{ sha256sum .Values.identityTrustAnchorsPEM }}")
      .replaceAll("ANCHORS@", "{{ .Values.identityTrustAnchorsPEM }}")
      .replaceAll("BUNDLE@", "{{ .Values.proxyInjector.caBundle }}");
    fs.mkdirSync(path.join(folder, name, "templates"), { recursive: true });
    fs.writeFileSync(
      path.join(folder, name, "Chart.yaml"),
      YAML.stringify({ apiVersion: "v2", name, version: "0.0.0" }),
    );
    fs.writeFileSync(path.join(folder, name, "templates/all.yaml"), template);
  }
  return { charts: folder, linkerdVersion: "edge-26.8.3" };
}
