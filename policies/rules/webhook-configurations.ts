import { WEBHOOKS } from "../../core/linkerd/catalogue";
import { webhookHints } from "../../core/linkerd/hints";
import { CNI_RESOURCE_LABEL, CONTROL_PLANE_NS_LABEL } from "../../core/linkerd/names";
import { count, quote } from "../../core/problems";
import { type Finding, unchecked, violation } from "../finding";
import type { Rule } from "../rule";
import type { Configuration, Install } from "../stack/install";
import { UNKNOWN_NAME } from "../stack/objects";
import { misplaced } from "../stack/misplaced";
import { calledNamespace } from "../stack/placement";
import { at, textAt, UNKNOWN } from "../stack/unknown";

export const webhookConfigurations: Rule = {
  name: "webhook-configurations",
  description:
    "Each webhook configuration must have Linkerd's name and label, one owner, and one webhook that calls Linkerd.",
  *check(install) {
    for (const configuration of install.configurations) yield* faultsOf(configuration, install);
    for (const webhook of WEBHOOKS) {
      const { exists } = webhookHints(webhook);
      if (exists && install.linkerdConfig && install.configurationsOf(webhook).length === 0) {
        yield unchecked(install.linkerdConfig, `is in this stack, but ${webhook.configuration} is not.`, exists);
      }
    }
  },
};

function* faultsOf({ webhook, object, entries }: Configuration, install: Install): Iterable<Finding> {
  const { exists, valid } = webhookHints(webhook);
  const { namespace } = install;
  const called = calledNamespace(object);
  if (called && called !== namespace && ![called, namespace].includes(UNKNOWN_NAME)) {
    yield* violation(
      object,
      `calls its Service in the namespace ${quote(called)}, but this stack has Linkerd in ${namespace}, so nothing ` +
        `would answer. Set clientConfig.service.namespace to ${namespace}.`,
    );
  }
  yield* misplaced(install, "Service", webhook.service);
  if (object.owners.length === 0) return;
  if (object.owners.length > 1) {
    const owners = object.owners.map(({ resource, via }) => via ?? `"${resource.name}"`).sort();
    const fix = "Keep one. Linkerd's chart always renders its own, unless a post-renderer drops them.";
    yield* violation(
      object,
      `has ${owners.length} owners, ${owners.join(" and ")}, which overwrite each other. ${fix}`,
    );
  }

  const label = (key: string): unknown => at(object.body, "metadata", "labels", key);
  if (object.name === UNKNOWN_NAME || at(object.body, "metadata", "labels") === UNKNOWN) {
    yield unchecked(object, "has a name or labels that are not known yet.", exists);
  } else {
    if (object.name !== webhook.configuration) {
      const isAutoNamed = at(object.body, "metadata", "annotations", "pulumi.com/autonamed") !== undefined;
      const fault = isAutoNamed ? "has a name that Pulumi generated" : "has a name that Linkerd does not look for";
      yield* violation(object, `${fault}. Set metadata.name to ${webhook.configuration}.`, exists);
    }
    if (label(CONTROL_PLANE_NS_LABEL) === undefined) {
      yield* violation(object, `lacks the label ${CONTROL_PLANE_NS_LABEL}. Set it to ${namespace}.`, exists);
    }
    if (label(CNI_RESOURCE_LABEL) !== undefined) {
      yield* violation(object, `has the label ${CNI_RESOURCE_LABEL}, which hides it from Linkerd. Remove it.`, exists);
    }
  }

  if (at(object.body, "webhooks") === UNKNOWN) {
    yield unchecked(object, "has webhooks that are not known yet.", valid);
  } else if (entries.length !== 1) {
    const fix = "Linkerd needs exactly one. Move any other to a configuration of its own.";
    yield* violation(object, `has ${count(entries.length, "webhook")}. ${fix}`, valid);
  } else {
    const service = textAt(entries, 0, "clientConfig", "service", "name") ?? webhook.service;
    if (service !== webhook.service) {
      yield* violation(
        object,
        `calls the Service ${quote(service)}. Linkerd serves it at ${webhook.service}; use that.`,
      );
    }
  }
}
