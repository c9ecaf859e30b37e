/**
 * Helm's post-renderer: copies the rendered chart from standard input to standard output without the webhook
 * configurations that `AdmissionWebhooks` owns. It fails if ours would lose something that the chart's have.
 */
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { type OwnWebhooks, webhookDifferences } from "../../core/linkerd/chart-objects";
import { InputError, type Problem } from "../../core/problems";
import type { WebhookConfiguration } from "../../core/linkerd/webhooks";

const own = JSON.parse(process.argv[2]!) as OwnWebhooks;
const problems: Problem[] = [];

const kept = readFileSync(0, "utf8")
  .split(/^---[ \t]*\r?$/m)
  .filter((document) => {
    if (!/^kind: *"?\w+WebhookConfiguration\b/m.test(document)) return true;
    const configuration = parse(document, { uniqueKeys: false }) as WebhookConfiguration;
    const ours = own[configuration.metadata.name];
    if (ours && !process.argv.includes("--drop-only")) problems.push(...webhookDifferences(configuration, ours));
    return !ours;
  });

if (problems.length > 0) {
  console.error(new InputError("The chart's webhook configurations", problems).message);
  process.exitCode = 1;
} else {
  process.stdout.write(kept.join("---"));
}
