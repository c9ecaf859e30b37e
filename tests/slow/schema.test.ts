import assert from "node:assert/strict";
import { z } from "zod";
import { accessPolicySchema, meshedNamespaceSchema } from "../../core/args/access";
import { linkSchema } from "../../core/args/link";
import { GRAMMARS } from "../../core/args/schemas";
import { fluxExportSchema } from "../../core/export/schema";
import { overlaySchema } from "../../core/overlay/schema";
import { inferSchema } from "../support/schema";

const COMPONENTS = [
  "AccessPolicy",
  "AdmissionWebhooks",
  "CertificateAuthorities",
  "ClusterLink",
  "Cni",
  "ControlPlane",
  "FluxExport",
  "IdentityIssuer",
  "IssuerRequest",
  "Mesh",
  "MeshedNamespace",
  "Multicluster",
  "NamespaceExemption",
  "Overlay",
  "Viz",
  "WebhookCertificates",
];

describe("the schema for other languages", () => {
  let schema, mesh;
  before(async () => {
    schema = await inferSchema();
    mesh = schema.resources["linkerd:index:Mesh"];
  });
  const typeOf = ({ $ref }) => schema.types[$ref.replace("#/types/", "")];

  it("has every component", () => {
    assert.deepEqual(
      Object.keys(schema.resources).sort(),
      COMPONENTS.map((name) => `linkerd:index:${name}`),
    );
  });

  /** Each field's path and type, from a JSON schema or from Pulumi's. The checks type a PEM and a kubeconfig by hand. */
  function fieldsOf(node, path = "") {
    const {
      properties,
      items,
      additionalProperties: values,
      type,
    } = node.$ref ? (typeOf(node) ?? {}) : (node.anyOf?.[0] ?? node);
    if (properties) return Object.entries(properties).flatMap(([key, field]) => fieldsOf(field, `${path}.${key}`));
    if (/\.(manifests|resources|values|controlPlaneValues)$/.test(path)) return [path];
    if (items || values) return fieldsOf(items ?? values, `${path}.*`);
    return [/(Pem|kubeconfig)$/.test(path) ? path : `${path}: ${type?.replace("integer", "number")}`];
  }

  it("has no component with a list of plain objects, whose Go SDK would not compile", () => {
    const lists = Object.values(schema.resources).flatMap(({ inputProperties }) => Object.entries(inputProperties));
    assert.deepEqual(
      lists.filter(([, { items }]) => items?.plain && items.$ref?.startsWith("#/types/")),
      [],
    );
  });

  for (const name of COMPONENTS) {
    it(`offers exactly the args that ${name} accepts, at every depth`, () => {
      const checked =
        {
          AccessPolicy: accessPolicySchema,
          MeshedNamespace: meshedNamespaceSchema,
          ClusterLink: linkSchema,
          FluxExport: fluxExportSchema,
          Overlay: overlaySchema,
        }[name] ?? GRAMMARS[name].schema;
      const offered = fieldsOf({ properties: schema.resources[`linkerd:index:${name}`].inputProperties });
      const accepted = fieldsOf(z.toJSONSchema(checked, { unrepresentable: "any" }));
      assert.deepEqual(offered.sort(), accepted.sort());
    });
  }

  it("requires none of Mesh's args", () => assert.deepEqual(mesh.requiredInputs, []));

  it("has Mesh's outputs, and none of its internals", () => {
    const outputs = ["expiries", "helmValues", "nextStep", "rotation", "trustAnchorsPem", "webhookCaBundlePem"];
    assert.deepEqual(Object.keys(mesh.properties).sort(), outputs);
  });

  it("takes an Output for a key, but only a plain value for what decides which resources exist", () => {
    assert.equal(mesh.inputProperties.createNamespace.plain, true);
    assert.equal(mesh.inputProperties.issuer.plain, true);
    assert.ok(!typeOf(mesh.inputProperties.issuer).properties.privateKeyPem.plain);
  });

  it("gives the failure policy as an enum", () => {
    const { failurePolicy } = typeOf(typeOf(mesh.inputProperties.webhooks).properties.proxyInjector).properties;
    const values = typeOf(failurePolicy).enum.map(({ value }) => value);
    assert.deepEqual(values.sort(), ["Fail", "Ignore"]);
  });
});
