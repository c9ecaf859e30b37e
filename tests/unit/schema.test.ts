import assert from "node:assert/strict";
import { meshFields } from "../../core/args/fields";
import { inferSchema } from "../support/schema";

const COMPONENTS = [
  "AdmissionWebhooks",
  "CertificateAuthorities",
  "ControlPlane",
  "FluxExport",
  "IdentityIssuer",
  "Mesh",
  "NamespaceExemption",
  "Overlay",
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

  it("offers exactly the args that Mesh accepts, none of them required", () => {
    assert.deepEqual(Object.keys(mesh.inputProperties).sort(), Object.keys(meshFields.shape).sort());
    assert.deepEqual(mesh.requiredInputs, []);
  });

  it("has Mesh's outputs, and none of its internals", () => {
    const outputs = ["expiries", "helmValues", "nextStep", "trustAnchorsPem", "webhookCaBundlePem"];
    assert.deepEqual(Object.keys(mesh.properties).sort(), outputs);
  });

  it("takes an Output for a key, but only a plain value for what decides which resources exist", () => {
    assert.equal(mesh.inputProperties.highAvailability.plain, true);
    assert.equal(mesh.inputProperties.issuer.plain, true);
    assert.ok(!typeOf(mesh.inputProperties.issuer).properties.privateKeyPem.plain);
  });

  it("gives the failure policy as an enum", () => {
    const { failurePolicy } = typeOf(typeOf(mesh.inputProperties.webhooks).properties.proxyInjector).properties;
    const values = typeOf(failurePolicy).enum.map(({ value }) => value);
    assert.deepEqual(values.sort(), ["Fail", "Ignore"]);
  });
});
