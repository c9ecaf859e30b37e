import type { Fault } from "../faults/fault";

export interface ExtensionFault extends Fault {
  /** The check to run, if it is not the extension's own. */
  readonly command?: "core";
  /** Why we pass what Linkerd reports. docs/policies.md holds the same words. */
  readonly laxer?: string;
}

export const without = (kind, name) => (install) => install.remove(install.find(kind, name));

export const scaled = (name) => ({
  broken: (install) => (install.find("Deployment", name).spec.replicas = 0),
  healthy: (install) => (install.find("Deployment", name).spec.replicas = 2),
});

export const metadataOf = (install, namespace) => install.find("Namespace", namespace).metadata;
