/** Every program that the sandbox runs, with its pinned version and its routes. */
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { ROOT } from "../paths";
import { type Package, type Route, ensure } from "./install";
import { aptUnpack, condaInstall, download, downloadArchive, go, goBuild, goSources, isAtLeast, onPath } from "./steps";

const { devDependencies } = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8")) as {
  devDependencies: Record<`@pulumi/${"pulumi" | "kubernetes" | "tls" | "random"}`, string>;
};

const PULUMI = "3.277.0";
const KUBERNETES = "1.34.3";
const ENVTEST = "1.34.1";
/** Linkerd's own minimum. */
const OLDEST_KUBERNETES = "1.31.0";
/** The newest release that is served as a Go module. */
const KUBERNETES_PROVIDER = "4.25.0";
const TERRAFORM_PROVIDERS = { helm: "3.1.2", kubernetes: "3.1.0", tls: "4.3.0", random: "3.9.0" };

const PLATFORM = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
const BUILD_TOOLS = "Go 1.26.8 or later and micromamba";

export const CLUSTER_PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"];

export function fromConda(...specs: string[]): Route {
  return {
    description: `installing ${specs.join(", ")} from conda-forge`,
    expectedTime: "under a minute",
    recipe: specs.join(" "),
    install: (dir) => condaInstall(path.join(dir, "conda"), specs).then(() => linkInto(dir, "conda/bin", "bin")),
  };
}

function linkInto(dir: string, target: string, name: string): void {
  fs.symlinkSync(target, path.join(dir, name));
}

function fromMaker(url: string, install: Route["install"]): Route {
  return {
    description: `downloading from ${new URL(url).host}`,
    expectedTime: "about a minute",
    recipe: url,
    online: true,
    install,
  };
}

function fromGo(module: string, minutes: number, pins: string, install: Route["install"]): Route {
  const expectedTime = `about ${minutes} min on two cores`;
  return { description: "building from Go modules", expectedTime, recipe: pins + goSources(module), install };
}

/** The folder on PATH that holds the first program, if the others lie beside it. */
function folderWith(first: string, ...others: string[]): string | undefined {
  const found = onPath(first);
  const folder = found && path.dirname(found);
  return folder && others.every((name) => fs.existsSync(path.join(folder, name))) ? folder : undefined;
}

const envtestUrl = `https://github.com/kubernetes-sigs/controller-tools/releases/download/envtest-v${ENVTEST}/envtest-v${ENVTEST}-${PLATFORM}.tar.gz`;

export const cluster: Package = {
  name: "kubernetes",
  folder: "bin",
  advice: `install micromamba, or put ${CLUSTER_PROGRAMS.join(", ")} (${OLDEST_KUBERNETES} or later) in one folder on PATH`,
  async installed() {
    const folder = folderWith("kube-apiserver", ...CLUSTER_PROGRAMS);
    return folder && (await isAtLeast(`${folder}/kube-apiserver`, ["--version"], OLDEST_KUBERNETES))
      ? folder
      : undefined;
  },
  routes: [
    fromMaker(envtestUrl, async (dir) => {
      await downloadArchive(envtestUrl, `${dir}/bin`, 2);
      // envtest has no controller manager.
      const release = `https://dl.k8s.io/release/v${ENVTEST}/bin/${PLATFORM.replace("-", "/")}`;
      await download(`${release}/kube-controller-manager`, `${dir}/bin/kube-controller-manager`);
    }),
    fromConda(`kubernetes-server=${KUBERNETES}`, `kubernetes-client=${KUBERNETES}`, "etcd=3.4.16"),
  ],
};

const pulumiUrl = `https://get.pulumi.com/releases/sdk/pulumi-v${PULUMI}-${process.platform}-${process.arch}.tar.gz`;

export const pulumi: Package = {
  name: "pulumi",
  folder: "bin",
  advice: `install Pulumi ${devDependencies["@pulumi/pulumi"]} or later, or Go 1.26.8 or later`,
  async installed() {
    const folder = folderWith("pulumi", "pulumi-language-nodejs");
    const suitable = folder && (await isAtLeast(`${folder}/pulumi`, ["version"], devDependencies["@pulumi/pulumi"]));
    return suitable ? folder : undefined;
  },
  routes: [
    fromMaker(pulumiUrl, (dir) => downloadArchive(pulumiUrl, `${dir}/bin`, 1)),
    fromGo("cli", 4, PULUMI, async (dir) => {
      const version = `github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${PULUMI}`;
      await goBuild("cli", "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", `${dir}/bin/pulumi`, version);
      await goBuild("cli", "./nodehost", `${dir}/bin/pulumi-language-nodejs`);
    }),
  ],
};

export interface Provider extends Package {
  /** Its folder in a Pulumi home, named for the version that the npm SDK asks for. */
  readonly plugin: string;
  /** Only the built one reports another version than its SDK's. */
  readonly built: Route;
}

function provider(name: "kubernetes" | "tls" | "random", built: Route): Provider {
  const version = devDependencies[`@pulumi/${name}`];
  const plugin = `resource-${name}-v${version}`;
  const url = `https://get.pulumi.com/releases/plugins/pulumi-${plugin}-${PLATFORM}.tar.gz`;
  return {
    name: `pulumi-resource-${name}`,
    folder: "bin",
    plugin,
    built,
    advice: `run \`pulumi plugin install resource ${name} ${version}\`, or install ${BUILD_TOOLS}`,
    async installed() {
      const folder = path.join(process.env.PULUMI_HOME || path.join(os.homedir(), ".pulumi"), "plugins", plugin);
      return fs.existsSync(`${folder}/pulumi-resource-${name}`) && !fs.existsSync(`${folder}.partial`)
        ? folder
        : undefined;
    },
    routes: [fromMaker(url, (dir) => downloadArchive(url, `${dir}/bin`, 0)), built],
  };
}

/** Pulumi builds these providers the same way, but their modules are not served. */
function bridged(name: string, version: string, minutes: number): Route {
  const spec = `terraform-provider-${name}=${version}`;
  return fromGo("bridge", minutes, spec, async (dir) => {
    await condaInstall(`${dir}/conda`, [spec]);
    await goBuild("bridge", ".", `${dir}/bin/pulumi-resource-${name}`);
    const files = fs.readdirSync(`${dir}/conda/plugins`, { recursive: true }) as string[];
    const upstream = files.find((file) => path.basename(file).startsWith(`terraform-provider-${name}_`));
    if (!upstream) throw new Error(`${spec} holds no provider`);
    linkInto(dir, `../conda/plugins/${upstream}`, `bin/terraform-provider-${name}`);
  });
}

export const providers: readonly Provider[] = [
  provider(
    "kubernetes",
    fromGo("kubernetes", 9, KUBERNETES_PROVIDER, async (dir) => {
      const module = "github.com/pulumi/pulumi-kubernetes/provider/v4";
      const version = `${module}/pkg/version.Version=v${KUBERNETES_PROVIDER}`;
      await goBuild("kubernetes", ".", `${dir}/bin/pulumi-resource-kubernetes`, version);
      const source = await go("kubernetes", "list", "-m", "-f", "{{.Dir}}", module);
      fs.copyFileSync(`${source}/cmd/pulumi-resource-kubernetes/schema.json`, `${dir}/bin/schema.json`);
    }),
  ),
  provider("tls", bridged("tls", TERRAFORM_PROVIDERS.tls, 2)),
  provider("random", bridged("random", TERRAFORM_PROVIDERS.random, 1)),
];

function condaTool(name: string, spec: string): Package {
  return {
    name,
    folder: "bin",
    advice: `put ${name} or micromamba on PATH`,
    installed: async () => folderWith(name),
    routes: [fromConda(spec)],
  };
}

const languageYaml: Package = {
  name: "pulumi-language-yaml",
  folder: "bin",
  advice: "install Pulumi, or Go 1.26.8 or later",
  async installed() {
    // Pulumi's own releases include it.
    const folder = await ensure(pulumi);
    return fs.existsSync(`${folder}/pulumi-language-yaml`) ? folder : undefined;
  },
  routes: [
    fromGo("yaml", 1, "", (dir) =>
      goBuild("yaml", "github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml", `${dir}/bin/pulumi-language-yaml`),
    ),
  ],
};

const vaultProvider: Package = {
  name: "pulumi-resource-vault",
  folder: "bin",
  advice: `install ${BUILD_TOOLS}`,
  routes: [bridged("vault", "5.9.0", 1)],
};

/** Its CRDs lie beside it, in `crds`. */
const certManager: Package = {
  name: "cert-manager",
  folder: "bin",
  advice: "install Go 1.26.8 or later",
  routes: [
    fromGo("cert-manager", 4, "", async (dir) => {
      await goBuild("cert-manager", ".", `${dir}/bin/cert-manager`);
      const source = await go("cert-manager", "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager");
      fs.mkdirSync(`${dir}/bin/crds`);
      for (const file of fs.readdirSync(`${source}/deploy/crds`).filter((name) => name.endsWith(".yaml")))
        fs.copyFileSync(`${source}/deploy/crds/${file}`, `${dir}/bin/crds/${file}`);
    }),
  ],
};

const prometheusUrl = `https://github.com/prometheus/prometheus/releases/download/v3.5.0/prometheus-3.5.0.${PLATFORM}.tar.gz`;

/** conda-forge's Prometheus lacks it. */
const promtool: Package = {
  name: "promtool",
  folder: "bin",
  advice: "put promtool on PATH",
  installed: async () => folderWith("promtool"),
  routes: [
    fromMaker(prometheusUrl, (dir) => downloadArchive(prometheusUrl, `${dir}/bin`, 1)),
    {
      description: "unpacking the system's Debian package",
      expectedTime: "under a minute",
      recipe: "apt",
      install: (dir) =>
        aptUnpack(`${dir}/debian`, "^(prometheus|promtool)$").then(() => linkInto(dir, "debian/usr/bin", "bin")),
    },
  ],
};

/** Programs that only some tests need. */
export const extras = {
  helm: condaTool("helm", "kubernetes-helm=4.2.0"),
  kustomize: condaTool("kustomize", "kustomize=5.8.1"),
  tofu: condaTool("tofu", "opentofu=1.11.5"),
  sops: condaTool("sops", "go-sops=3.13.1"),
  "age-keygen": condaTool("age-keygen", "age=1.3.1"),
  vault: condaTool("vault", "vault=2.0.1"),
  weed: condaTool("weed", "seaweedfs=4.18"),
  promtool,
  "pulumi-resource-vault": vaultProvider,
  "cert-manager": certManager,
  "pulumi-language-yaml": languageYaml,
};

export const tofuPlugins: Package = {
  name: "tofu-plugins",
  folder: "conda/plugins",
  advice: "put micromamba on PATH",
  routes: [
    fromConda(...Object.entries(TERRAFORM_PROVIDERS).map(([name, version]) => `terraform-provider-${name}=${version}`)),
  ],
};
