import assert from "node:assert/strict";
import { methodOf, obstacleOf, podSelectorOf, restartFields } from "../../core/kubernetes/rollout";
import { topOf } from "../../core/rotation/staleness";

describe("a controller that is to restart", () => {
  const controller = (kind, spec = {}, status = {}) => ({
    kind,
    metadata: { generation: 2 },
    spec: { replicas: 3, ...spec },
    status: {
      observedGeneration: 2,
      ...(kind === "DaemonSet"
        ? { desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3 }
        : { replicas: 3, updatedReplicas: 3, availableReplicas: 3 }),
      ...status,
    },
  });
  const updating = (rollingUpdate) => ({ updateStrategy: { rollingUpdate } });
  const [ON_DELETE, RECREATE] = [{ updateStrategy: { type: "OnDelete" } }, { strategy: { type: "Recreate" } }];
  const [DEAD, ENDING] = [
    { running: 1, ending: 0 },
    { running: 0, ending: 1 },
  ];
  const short = { numberAvailable: 2 };

  for (const [title, [given, lost, expected]] of Object.entries({
    "a healthy Deployment": [controller("Deployment"), undefined, /^rollout/],
    "one that its controller has yet to see": [
      controller("Deployment", {}, { observedGeneration: 1 }),
      undefined,
      /middle/,
    ],
    "one with an old pod left": [controller("Deployment", {}, { replicas: 4 }), undefined, /middle/],
    "one with a pod that is not ready": [
      controller("Deployment", {}, { availableReplicas: 2 }),
      undefined,
      /2 of 3 ready/,
    ],
    "one whose node has died": [controller("Deployment", {}, { availableReplicas: 2 }), DEAD, /^rollout/],
    "one that has not replaced that pod": [
      controller("Deployment", {}, { availableReplicas: 2 }),
      ENDING,
      /not healthy/,
    ],
    "Recreate, with a pod that never ends": [controller("Deployment", RECREATE), ENDING, /node/],
    "a StatefulSet with a dead node": [controller("StatefulSet", {}, { availableReplicas: 2 }), DEAD, /node/],
    "a canary above a partition": [
      controller("StatefulSet", updating({ partition: 2 }), { updatedReplicas: 1 }),
      undefined,
      /middle/,
    ],
    "a change that waits under OnDelete": [
      controller("DaemonSet", ON_DELETE, { updatedNumberScheduled: 0 }),
      undefined,
      /middle/,
    ],
    "a DaemonSet whose allowance a dead node takes": [controller("DaemonSet", {}, short), ENDING, /^evict/],
    "one with more allowance": [
      controller("DaemonSet", updating({ maxUnavailable: "50%" }), short),
      ENDING,
      /^rollout/,
    ],
    "one that may only surge": [
      controller("DaemonSet", updating({ maxSurge: 1, maxUnavailable: 0 }), short),
      DEAD,
      /node/,
    ],
    "a healthy Argo Rollout": [
      controller("Rollout", {}, { observedGeneration: "2", phase: "Healthy" }),
      undefined,
      /^rollout/,
    ],
    "one that waits at a step": [controller("Rollout", {}, { phase: "Paused" }), undefined, /paused/],
    "one that was aborted": [controller("Rollout", {}, { phase: "Degraded" }), undefined, /not healthy/],
    "a ReplicationController": [
      controller("ReplicationController", {}, { updatedReplicas: undefined }),
      undefined,
      /^evict/,
    ],
  }))
    it(`${title}: ${expected.source.replace("^", "")}`, () =>
      assert.match(obstacleOf(given, lost) ?? methodOf(given, lost).how, expected));

  it("is found from an Argo Rollout's pod, and asked by restartAt", () => {
    const owner = { apiVersion: "apps/v1", kind: "ReplicaSet", name: "shop-web-abc", controller: true };
    const metadata = { name: "p", labels: { "rollouts-pod-template-hash": "abc" }, ownerReferences: [owner] };
    assert.deepEqual(topOf({ metadata }), { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", name: "shop-web" });
    assert.deepEqual(restartFields(controller("Rollout"), new Date(500)), { restartAt: "1970-01-01T00:00:01Z" });
  });

  it("has its pods listed by either form of selector", () => {
    const matchExpressions = [{ key: "tier", operator: "In", values: ["a", "b"] }];
    const selector = { matchLabels: { app: "web" }, matchExpressions };
    assert.equal(podSelectorOf(controller("Deployment", { selector })), "app in (web),tier in (a,b)");
    assert.equal(podSelectorOf(controller("ReplicationController", { selector: { app: "web" } })), "app in (web)");
  });
});
