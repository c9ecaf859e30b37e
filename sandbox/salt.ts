/**
 * Pulumi writes an `encryptionsalt` into a stack file that lacks one, and reformats the file as it does. So a sandbox
 * lends each file a salt, and the last sandbox to end takes out that one line. No file is ever restored from a copy,
 * which is why no edit can be lost.
 */
import * as fs from "node:fs";
import * as path from "node:path";
import { isRunning, withLock } from "./lock";
import { ROOT } from "./paths";
import { afterExit } from "./processes/cleanup";
import { SALT, stackFiles } from "./stack-files";

const SALT_LINE = `encryptionsalt: ${SALT}`;

export function withSalt(text: string): string {
  if (/^(encryptionsalt|secretsprovider):/m.test(text)) return text;
  const ending = /\r?\n$/.exec(text)?.[0] ?? "";
  return `${text.slice(0, text.length - ending.length)}${ending || "\n"}${SALT_LINE}${ending}`;
}

/** A value that was encrypted meanwhile cannot be read without the salt, which then stays. */
export function withoutSalt(text: string): string {
  if (/^[^#\n]*\bsecure"?:\s*"?v1:/m.test(text)) return text;
  const line = SALT_LINE.replaceAll("+", "\\+");
  return text.replace(new RegExp(`\\r?\\n${line}(?=\\r?\\n|$)|^${line}(\\r?\\n|$)`), "");
}

export interface Loan {
  /** The stacks that the sandbox's passphrase opens. */
  readonly stacks: readonly string[];
  /** Returns the files in which the salt had to stay. */
  end(): Promise<string[]>;
}

export async function lendSalt(checkout: string = ROOT): Promise<Loan> {
  const args = ["-r", "ts-node/register/transpile-only", __filename, checkout, String(process.pid)];
  const withdraw = afterExit({ node: { args, cwd: ROOT } });
  const stacks = await withHolders(checkout, (holders) => {
    fs.writeFileSync(path.join(holders, String(process.pid)), "");
    return rewrite(checkout, withSalt).map(({ stack }) => stack);
  });
  return { stacks, end: () => endLoan(checkout, String(process.pid)).finally(withdraw) };
}

function endLoan(checkout: string, holder: string): Promise<string[]> {
  return withHolders(checkout, (holders) => {
    for (const pid of fs.readdirSync(holders)) {
      if (pid === holder || !isRunning(Number(pid))) fs.rmSync(path.join(holders, pid));
    }
    return fs.readdirSync(holders).length > 0 ? [] : rewrite(checkout, withoutSalt).map(({ file }) => file);
  });
}

function withHolders<T>(checkout: string, work: (folder: string) => T): Promise<T> {
  const holders = path.join(checkout, "node_modules", ".cache", "sandbox", "salt-holders");
  fs.mkdirSync(holders, { recursive: true });
  return withLock(`${holders}.lock`, () => work(holders));
}

/** Returns the files that hold the sandbox's salt afterwards. */
function rewrite(checkout: string, change: (text: string) => string): ReturnType<typeof stackFiles> {
  return stackFiles(path.join(checkout, "stacks")).filter(({ file }) => {
    const before = fs.readFileSync(file, "utf8");
    const after = change(before);
    if (after !== before) fs.writeFileSync(file, after);
    return after.includes(SALT_LINE);
  });
}

// The reaper's way in, after a sandbox was killed.
if (require.main === module) void endLoan(...(process.argv.slice(2) as [string, string]));
