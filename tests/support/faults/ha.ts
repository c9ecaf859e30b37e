import { POLICY_VALIDATOR, PROXY_INJECTOR, SP_VALIDATOR, WEBHOOKS } from "../../../core/linkerd/catalogue";
import * as names from "../../../core/linkerd/names";
import { EXEMPT, STABLE } from "../linkerd-install";
import { type Fault, varying } from "./fault";

const LOCKOUT = "`linkerd check` does not read the injector's selectors";
const AVAILABILITY = "`linkerd check` counts replicas and nothing else";

const labelOnly = (install) => {
  const entry = install.entry(PROXY_INJECTOR);
  entry.namespaceSelector.matchExpressions.length = 1;
  delete entry.objectSelector;
};

const exemption = (name, bad, good, change): Fault => ({
  name,
  policy: "kube-system-exempt",
  stricter: LOCKOUT,
  ...varying(bad, good, (install, value) => {
    labelOnly(install);
    change(install, value);
  }),
});

export const HA_FAULTS: Fault[] = [
  {
    name: "kube-system is excluded by name, but not labelled",
    policy: "kube-system-exempt",
    only: STABLE,
    broken: (install) => install.remove(install.kubeSystem),
  },
  exemption("a label-only selector, and kube-system unlabelled", {}, EXEMPT, (install, labels) => {
    install.kubeSystem.metadata.labels = labels;
  }),
  exemption("kube-system's label says enabled", "enabled", "disabled", (install, value) => {
    install.kubeSystem.metadata.labels[names.EXEMPTION_LABEL] = value;
  }),
  exemption("kube-system has the label as an annotation", "annotations", "labels", (install, field) => {
    install.kubeSystem.metadata = { name: "kube-system", [field]: EXEMPT };
  }),
  exemption("no failure policy, and kube-system unlabelled", undefined, "Ignore", (install, policy) => {
    install.remove(install.kubeSystem);
    install.values.highAvailability = false;
    install.entry(PROXY_INJECTOR).failurePolicy = policy;
  }),
  {
    name: "kube-system is labelled, but the injector has no namespace selector",
    policy: "kube-system-exempt",
    stricter: LOCKOUT,
    broken: (install) => delete install.entry(PROXY_INJECTOR).namespaceSelector,
  },
  {
    name: "the injector reaches its own pods",
    policy: "control-plane-exempt",
    stricter: LOCKOUT,
    ...varying({}, EXEMPT, (install, labels) => {
      labelOnly(install);
      install.find("Namespace", "linkerd").metadata.labels = labels;
    }),
  },
  ...names.CONTROL_PLANE_DEPLOYMENTS.map((name) => ({
    name: `${name} has one replica under HA`,
    policy: "control-plane-replicas",
    ...varying(1, 2, (install, replicas) => (install.find("Deployment", name).spec.replicas = replicas)),
  })),
  {
    name: "replicas are unset under HA",
    policy: "control-plane-replicas",
    ...varying(true, false, (install, highAvailability) => {
      delete install.find("Deployment", "linkerd-identity").spec.replicas;
      install.values.highAvailability = highAvailability;
    }),
  },
  {
    name: "the injector ignores failures under HA",
    policy: "ha-failure-policy",
    stricter: AVAILABILITY,
    broken: (install) => (install.entry(PROXY_INJECTOR).failurePolicy = "Ignore"),
  },
  {
    name: "identity has no disruption budget",
    policy: "ha-disruption",
    stricter: AVAILABILITY,
    broken: (install) => install.remove(install.find("PodDisruptionBudget", "linkerd-identity")),
  },
  ...[PROXY_INJECTOR, SP_VALIDATOR].flatMap((webhook): Fault[] => [
    {
      name: `the ${webhook.shortName}'s configuration has a generated name`,
      policy: "webhook-configurations",
      broken: (install) => (install.configuration(webhook).metadata.name += "-5f3a9c1e"),
    },
    {
      name: `the ${webhook.shortName}'s configuration lacks the control-plane label`,
      policy: "webhook-configurations",
      ...varying({}, { [names.CONTROL_PLANE_NS_LABEL]: "any" }, (install, labels) => {
        install.configuration(webhook).metadata.labels = labels;
      }),
    },
    {
      name: `the ${webhook.shortName}'s configuration is not in the stack`,
      policy: "unchecked",
      broken: (install) => install.remove(install.configuration(webhook)),
    },
  ]),
  {
    name: "the injector's configuration has the CNI label",
    policy: "webhook-configurations",
    broken: (install) => (install.configuration(PROXY_INJECTOR).metadata.labels[names.CNI_RESOURCE_LABEL] = "true"),
  },
  {
    name: "the policy-validator's configuration has a generated name",
    policy: "webhook-configurations",
    stricter: "`linkerd check` skips a policy validator that it cannot find",
    broken: (install) => (install.configuration(POLICY_VALIDATOR).metadata.name += "-5f3a9c1e"),
  },
  {
    name: "the injector's configuration calls another Service",
    policy: "webhook-configurations",
    stricter: "`linkerd check` does not read which Service a webhook calls",
    broken: (install) => (install.entry(PROXY_INJECTOR).clientConfig.service.name = "dev-linkerd-proxy-injector"),
  },
  ...WEBHOOKS.map((webhook) => ({
    name: `the ${webhook.shortName}'s configuration has two webhooks`,
    policy: "webhook-configurations",
    broken: (install) =>
      install.configuration(webhook).webhooks.push({ ...install.entry(webhook), name: "second.linkerd.io" }),
  })),
  {
    name: "the sp-validator's configuration has no webhook",
    policy: "webhook-configurations",
    broken: (install) => (install.configuration(SP_VALIDATOR).webhooks = []),
  },
];
