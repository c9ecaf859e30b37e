/** The program behind `Pulumi.yaml`. */
import "../compile-cache";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { FluxExport } from "../components/flux-export";
import { Mesh } from "../components/mesh";
import { Overlay } from "../components/overlay";
import { collectObjects } from "../components/targets/files/index";
import { refuse } from "../core/problems";
import { secretConfigKeys } from "../core/sdk-internals";
import { plaintextKeyProblems, readConfig } from "./config";
import { environmentOf } from "./environment";
import { offlineProvider, requireNoLiveObjects } from "./export";
import { withSecrets } from "./secrets";

const warn = (message: string): void => void pulumi.log.warn(message);
const all = pulumi.runtime.allConfig();
const secretKeys = secretConfigKeys(process.env);
refuse(`The config of stack "${pulumi.getStack()}"`, plaintextKeyProblems(all, secretKeys));
const config = readConfig(pulumi.getProject(), pulumi.getStack(), all);
const environment = environmentOf(config, warn);
const { images } = environment;
const ownSecrets = Object.keys(config).filter((key) => secretKeys.includes(`${pulumi.getProject()}:${key}`));
const args = withSecrets(environment, ownSecrets, config.export !== undefined);

export = async function deploy(): Promise<Record<string, pulumi.Output<unknown>>> {
  if (config.export) await requireNoLiveObjects(config.kubeContext);
  // Left out, kubeconfig would become KUBECONFIG, which the provider then cannot read if it is a list.
  const settings = { kubeconfig: "", context: config.kubeContext };
  const provider = config.export ? offlineProvider() : new k8s.Provider("cluster", settings);
  const manifests = config.export && collectObjects(provider);

  const mesh = new Mesh("mesh", args.mesh, { provider, retainOnDelete: config.retainOnDelete });
  // After the mesh, so that its pods get a proxy.
  if (args.overlay) new Overlay("overlay", args.overlay, { provider, dependsOn: mesh });
  const exported = config.export && manifests && new FluxExport("export", { ...config.export, manifests, images });

  const { trustAnchorsPem, webhookCaBundlePem, helmValues, expiries, nextStep, rotation } = mesh;
  return {
    ...{ trustAnchorsPem, webhookCaBundlePem, helmValues, expiries, nextStep, rotation },
    ...(exported && { omittedSecrets: exported.omittedSecrets }),
  };
};
