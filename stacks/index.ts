/** The program behind `Pulumi.yaml`. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { FluxExport } from "../components/flux-export";
import { collectObjects } from "../components/scope/scope";
import { Mesh } from "../components/mesh";
import { Overlay } from "../components/overlay";
import { plaintextKeyWarnings, readConfig } from "./config";
import { environmentOf } from "./environment";
import { offlineProvider, requireNoLiveObjects } from "./export";

// The SDK records thousands of stack traces that it never shows, and looks up each frame in its own source maps.
delete (Error as Partial<ErrorConstructor>).prepareStackTrace;

const warn = (message: string): void => void pulumi.log.warn(message);
const all = pulumi.runtime.allConfig();
plaintextKeyWarnings(all, JSON.parse(process.env.PULUMI_CONFIG_SECRET_KEYS ?? "[]")).forEach(warn);
const config = readConfig(pulumi.getProject(), pulumi.getStack(), all);
const { images, ...args } = environmentOf(config, warn);

export = async function deploy(): Promise<Record<string, pulumi.Output<unknown>>> {
  if (config.export) await requireNoLiveObjects(config.kubeContext);
  // Left out, kubeconfig would become KUBECONFIG, which the provider then cannot read if it is a list.
  const settings = { kubeconfig: "", context: config.kubeContext };
  const provider = config.export ? offlineProvider() : new k8s.Provider("cluster", settings);
  const manifests = config.export && collectObjects(provider);

  const mesh = new Mesh("mesh", args.mesh, { provider });
  // After the mesh, so that its pods get a proxy.
  if (args.overlay) new Overlay("overlay", args.overlay, { provider, dependsOn: mesh });
  const exported = config.export && manifests && new FluxExport("export", { ...config.export, manifests, images });

  const { trustAnchorsPem, webhookCaBundlePem, helmValues, expiries, nextStep } = mesh;
  return {
    ...{ trustAnchorsPem, webhookCaBundlePem, helmValues, expiries, nextStep },
    ...(exported && { omittedSecrets: exported.omittedSecrets }),
  };
};
