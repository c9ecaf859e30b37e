import assert from "node:assert/strict";
import { InputError } from "../../core/problems";

/** A Kubernetes object. `id` is `name` or `namespace/name`. */
export function object(apiVersion, kind, id, fields = {}) {
  const [name, namespace] = id.split("/").reverse();
  return { apiVersion, kind, ...fields, metadata: { name, ...(namespace && { namespace }), ...fields.metadata } };
}

export const configMap = (id, data = { mode: "plain" }) => object("v1", "ConfigMap", id, { data });
export const secret = (id, stringData = { token: "not-a-secret" }) => object("v1", "Secret", id, { stringData });
export const service = (id) => object("v1", "Service", id, { spec: { selector: { app: "a" }, ports: [{ port: 80 }] } });

export function deployment(id, container = {}, pod = {}) {
  const containers = [{ name: "main", image: "example.test/app:1", ...container }];
  const template = { metadata: { labels: { app: "a" } }, spec: { containers, ...pod } };
  return object("apps/v1", "Deployment", id, { spec: { selector: { matchLabels: { app: "a" } }, template } });
}

/** The problems that `action` is refused with, each as `path: message`. */
export function refusalOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof InputError) return error.problems.map(({ path, message }) => `${path}: ${message}`);
    throw error;
  }
  assert.fail("The input was accepted.");
}

/** Asserts that `action` is refused with exactly one problem for each pattern. */
export function assertRefused(action, ...patterns) {
  const problems = refusalOf(action);
  assert.equal(problems.length, patterns.length, problems.join("\n"));
  patterns.forEach((pattern, index) => assert.match(problems[index], pattern));
}
