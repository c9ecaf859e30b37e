import { spawnSync } from "node:child_process";
import { devNull } from "node:os";
import { InputError } from "../../core/problems";

/**
 * Encrypts a Secret's data with the `sops` on PATH. The text goes through a pipe, so it is never in a file or in a
 * process's arguments.
 */
export function encryptWithSops(yaml: string, recipients: readonly string[]): string {
  // A `.sops.yaml` or a SOPS_* variable could add recipients, or change what is encrypted.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("SOPS_")));
  const options = ["--age", recipients.join(","), "--encrypted-regex", "^(data|stringData)$"];
  const { error, status, stdout, stderr } = spawnSync(
    "sops",
    ["--config", devNull, "encrypt", ...options, "--filename-override", "secret.yaml"],
    { input: yaml, env, encoding: "utf8", timeout: 60_000, maxBuffer: 64 * 1024 * 1024 },
  );
  if (status === 0 && /^sops:$/m.test(stdout)) return stdout;
  const missing = (error as NodeJS.ErrnoException | undefined)?.code === "ENOENT";
  const message = missing
    ? "needs sops 3.10 or later on PATH. Install it, or remove ageRecipients to leave the Secrets out."
    : `sops (3.10 or later is needed) could not encrypt: ${stderr?.trim() || error?.message || "it gave no reason"}`;
  throw new InputError("FluxExport", [{ path: "ageRecipients", message }]);
}
