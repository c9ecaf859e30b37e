import * as path from "node:path";
import ts from "typescript";
import { ROOT } from "../../sandbox/paths";

/**
 * What a strict consumer's compiler says about `files`, and about the declarations in `ours`. Other libraries'
 * declarations are read but not judged, which would take ten times as long. `virtual` holds files that are not on disk.
 */
export function typeErrors(files, { ours, virtual = {}, compilerOptions = {} }) {
  const { options, errors } = ts.convertCompilerOptionsFromJson(
    {
      strict: true,
      noEmit: true,
      target: "es2022",
      module: "node16",
      esModuleInterop: true,
      typeRoots: [path.join(ROOT, "node_modules/@types")],
      types: ["node", "mocha"],
      ...compilerOptions,
    },
    ROOT,
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (file) => virtual[file] ?? ts.sys.readFile(file);
  const program = ts.createProgram(files, options, host);
  const judged = program
    .getSourceFiles()
    .filter(({ fileName }) => files.includes(fileName) || fileName.startsWith(ours));
  const diagnostics = [
    ...errors,
    ...program.getOptionsDiagnostics(),
    ...judged.flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]),
  ];
  return diagnostics.map((diagnostic) => ts.formatDiagnostic(diagnostic, host).trim());
}
