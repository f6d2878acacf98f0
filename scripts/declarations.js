// Writes the package's type declarations into dist/. Plain JavaScript, like the rest of the build.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const ts = require("typescript");

const root = path.join(__dirname, "..");

/**
 * Argument shapes sit beside the types that they check, but are not public. Left in, they would make every user's
 * compiler read zod's declarations, which fail under Pulumi's stock tsconfig.json.
 */
function withoutShapes(file) {
  const source = ts.createSourceFile(file, fs.readFileSync(file, "utf8"), ts.ScriptTarget.Latest);
  const usesZod = (node) =>
    (ts.isImportDeclaration(node) && /^zod$|\/base\/shape$/.test(node.moduleSpecifier.text)) ||
    // `Fields`, from base/shape, is a map of zod's types.
    (ts.isTypeReferenceNode(node) && node.typeName.text === "Fields") ||
    (ts.isImportTypeNode(node) && /^zod\b/.test(node.argument.literal.text)) ||
    (ts.isQualifiedName(node) && node.left.text === "z") ||
    ts.forEachChild(node, usesZod);
  const kept = source.statements.filter((statement) => !usesZod(statement));
  return `${kept.map((statement) => statement.getFullText(source)).join("")}\nexport {};\n`;
}

const compiler = path.join(root, "node_modules/typescript-native/bin/tsc");
const { status } = spawnSync(process.execPath, [compiler, "-p", "tsconfig.build.json"], {
  cwd: root,
  stdio: ["ignore", 2, 2],
});
if (status !== 0) process.exit(status ?? 1);

const dist = path.join(root, "dist");
// The compiler writes nothing for a file that is a declaration already.
fs.copyFileSync(path.join(root, "components/index.d.ts"), path.join(dist, "components/index.d.ts"));
for (const name of fs.readdirSync(dist, { recursive: true }).filter((file) => file.endsWith(".d.ts"))) {
  fs.writeFileSync(path.join(dist, name), withoutShapes(path.join(dist, name)));
}
