import assert from "node:assert/strict";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { HAS_SECRETS } from "../../components/targets/objects";
import { linkSchema } from "../../core/args/link";
import { GRAMMARS } from "../../core/args/schemas";
import { PLACEHOLDER } from "../../core/args/stand-ins";
import { rewritten } from "../../core/args/structure";
import { CHECKED_ANNOTATION } from "../../core/linkerd/chart-objects";
import { overlaySchema } from "../../core/overlay/schema";
import * as linkerd from "../../index";
import { linkerdMocks } from "../../testing";
import { sampleArgs } from "../support/sample-args";
import { inferSchema } from "../support/schema";

const SCHEMAS = { ...GRAMMARS, ClusterLink: { schema: linkSchema }, Overlay: { schema: overlaySchema } };
/** By their last key. Each decides which resources exist, or is a group that holds such an arg or a PEM. */
const PLAIN = [
  ...[
    "adopt",
    "createNamespace",
    "deletionProtection",
    "enabled",
    "exemptNamespaces",
    "gatewayApi",
    "signer",
    "authorities",
  ],
  ...["extensions", "viz", "cni", "multicluster", "tap", "tapInjector"],
  ...["rotation", "automatic", "peers", "observe", "fromCluster", "retire", "alerts"],
  ...["base", "patches", "manifests", "resources", "clusterScopedKinds", "skipIfNotServed"],
  ...["clusterName", "mode", "remote", "gateway"],
  ...[
    "certManager",
    "controlPlane",
    "exemption",
    "issuer",
    "issuerRef",
    "webhookIssuerRef",
    "trustAnchors",
    "webhookAuthorities",
    "webhookCertificates",
  ],
  ...["webhooks", "proxyInjector", "spValidator", "policyValidator"],
];

/** Each path of the schema that the sample sets. */
function pathsOf(node, sample, path = []) {
  const { properties, items, additionalProperties } = node.anyOf?.[0] ?? node;
  const below = typeof sample === "object" ? Object.keys(sample) : [];
  return below.flatMap((key) => [
    [...path, key],
    ...pathsOf(properties?.[key] ?? items ?? additionalProperties ?? {}, sample[key], [...path, key]),
  ]);
}

function unset(node, samples, path) {
  const given = samples.filter((sample) => sample !== undefined);
  if (given.length === 0) return [path];
  const { properties = {}, items, additionalProperties } = node.anyOf?.[0] ?? node;
  const each = items ?? additionalProperties;
  if (each?.anyOf ?? each?.properties) return unset(each, given.flatMap(Object.values), `${path}.*`);
  return Object.keys(properties).flatMap((key) =>
    unset(
      properties[key],
      given.map((one) => one[key]),
      `${path}.${key}`,
    ),
  );
}

const isPlain = (path, kind) =>
  (path.join() === "images" && kind !== "Overlay") ||
  (path[0] === "patches" && !/\.patch\.(data|\d+\.value)/.test(path.join("."))) ||
  /^(manifests|resources)\.\d+(\.(apiVersion|kind|metadata(\.name)?))?$/.test(path.join(".")) ||
  (!path.includes("rules") && !path.includes("data") && PLAIN.includes(path.at(-1))) ||
  ["authorities", "peers", "exemptNamespaces", "clusterScopedKinds", "skipIfNotServed"].includes(path.at(-2));

const withAt = (sample, paths, wrap) => {
  const wanted = new Set(paths.map(String));
  return rewritten(sample, (value, path) => (wanted.has(String(path)) ? { value: wrap(value) } : undefined));
};

/** Every resource's inputs, without what is drawn at random, and without the annotations that show or avoid a secret. */
async function resultOf(kind, args, isPreview = false) {
  const mocks = linkerdMocks();
  await pulumi.runtime.setMocks(mocks, "project", "stack", isPreview);
  // Or three quarters of the time goes to the stack trace that the SDK maps to our source for each property.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const provider = args.rotation?.observe && new k8s.Provider("offline");
    if (provider) linkerd.collectObjects(provider);
    new linkerd[kind]("it", args, { provider });
    await mocks.settled();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
  const text = JSON.stringify(
    Object.fromEntries(mocks.resources.map(({ type, name, inputs }) => [`${type} ${name}`, inputs])),
    (key, value) => (Object.hasOwn(HAS_SECRETS, key) || key === CHECKED_ANNOTATION ? undefined : value),
  ).replace(/vector\(\d+\)/g, "drawn");
  return JSON.parse(
    text.replace(/"(-----BEGIN[^"]*|LS0tLS1[^"]*|[0-9a-f]{16}|[-\dT:]{19}Z|[0-9a-f,]{64,})"/g, '"drawn"'),
  );
}

describe("each field of the args' schemas", () => {
  let samples, offered;
  before(async () => ([samples, offered] = await Promise.all([sampleArgs(), inferSchema()])));
  after(() => pulumi.runtime.setMocks(linkerdMocks(), "project", "stack", false));

  for (const [kind, { schema }] of Object.entries(SCHEMAS)) {
    describe(`of ${kind}`, () => {
      const node = z.toJSONSchema(schema, { unrepresentable: "any" });
      const fields = () => samples[kind].map((sample) => ({ sample, paths: pathsOf(node, sample) }));
      /** Fields of one depth never hold each other, so they can go together. */
      const levels = (all) => {
        const paths = all.filter((path) => !isPlain(path, kind));
        return [...new Set(paths.map(({ length }) => length))].map((depth) =>
          paths.filter(({ length }) => length === depth),
        );
      };

      it("is in a sample", () => assert.deepEqual(unset(node, samples[kind], ""), []));

      it("gives the plain value's result as a known Output and as a secret", async () => {
        for (const { sample, paths } of fields()) {
          const expected = await resultOf(kind, sample);
          for (const level of levels(paths))
            for (const wrap of [pulumi.output, pulumi.secret])
              assert.deepEqual(await resultOf(kind, withAt(sample, level, wrap)), expected, level.join(" "));
        }
      });

      it("previews the same resources while it is unknown, with no placeholder in them", async () => {
        // Before a first update, an unknown retainCrds is its default, under which the CRDs have no owner.
        const kinds = (result) =>
          Object.keys(result)
            .filter((key) => !key.endsWith("-crds-owner"))
            .map((key) => (kind === "Overlay" ? key.split(" ")[0] : key));
        for (const { sample, paths } of fields()) {
          const expected = kinds(await resultOf(kind, sample, true)).sort();
          // Before a first update, an unknown removal removes nothing.
          for (const level of levels(paths.filter(([key]) => key !== "remove"))) {
            const result = await resultOf(
              kind,
              withAt(sample, level, () => pulumi.output(pulumi.unknown)),
              true,
            );
            assert.deepEqual(kinds(result).sort(), expected, level.join(" "));
            const shown = Object.entries(result).filter(([key]) => !key.includes("Chart"));
            assert.ok(!JSON.stringify(shown.map(([, inputs]) => inputs)).includes(PLACEHOLDER), level.join(" "));
          }
        }
      });

      it("or else is refused at once as an Output, and is plain in its type", () => {
        const typeAt = (path) =>
          path.reduce(
            (type, key) =>
              (type?.$ref ? offered.types[type.$ref.replace("#/types/", "")] : type)?.properties?.[key] ??
              type?.items ??
              type?.additionalProperties,
            { properties: offered.resources[`linkerd:index:${kind}`].inputProperties },
          );
        for (const { sample, paths } of fields()) {
          for (const path of paths) {
            const make = () => new linkerd[kind]("it", withAt(sample, [path], pulumi.output));
            if (isPlain(path, kind)) assert.throws(make, /decides which resources exist/, path.join("."));
            const isFree = path
              .slice(0, -1)
              .some((key) =>
                ["values", "controlPlaneValues", "manifests", "resources", "patches", "remove", "references"].includes(
                  key,
                ),
              );
            if (!isFree) assert.equal(typeAt(path).plain === true, isPlain(path, kind), path.join("."));
          }
        }
      });
    });
  }
});
