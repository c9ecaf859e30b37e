/** Helm's post-renderer: copies the rendered chart from standard input, without the webhook configurations that its arguments name. */
import { readFileSync } from "node:fs";
import type { Manifest } from "../../core/kubernetes/manifest";
import { readYaml } from "../../core/yaml";

const isDropped = (document: string): boolean =>
  /^kind: *"?\w+WebhookConfiguration\b/m.test(document) &&
  process.argv.includes((readYaml(document) as Manifest).metadata.name);

const documents = readFileSync(0, "utf8").split(/^---[ \t]*\r?$/m);
process.stdout.write(documents.filter((document) => !isDropped(document)).join("---"));
