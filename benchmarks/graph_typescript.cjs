// Print a TypeScript library's functions, and where the compiler says that each call leads, as graph_python.py does.
const { relative, resolve } = require("node:path");
const ts = require(resolve("node_modules/typescript"));

const [config, source, ...given] = process.argv.slice(2);
const paths = given.filter((path) => path.endsWith(".ts"));
const { options } = ts.getParsedCommandLineOfConfigFile(config, {}, ts.sys);
const program = ts.createProgram(paths, options);
const checker = program.getTypeChecker();
const found = { functions: [], calls: [], spans: {} };

const at = (node, position = node.getStart()) => node.getSourceFile().getLineAndCharacterOfPosition(position);
const line = (node, position) => at(node, position).line + 1;

function* members(file) {
  for (const node of file.statements) {
    if (ts.isClassDeclaration(node)) for (const member of node.members) yield [member, node];
    else if (ts.isVariableStatement(node)) for (const each of node.declarationList.declarations) yield [each];
    else yield [node];
  }
}

function describe(path, node, holder) {
  const own = ts.isVariableDeclaration(node) ? node.initializer : node;
  if (!own || !ts.isFunctionLike(own)) return;
  const name = ts.isConstructorDeclaration(node) ? "constructor" : node.name?.text;
  if (!name) return;
  const start = own.body && ts.isBlock(own.body) ? at(own, own.body.getStart() + 1) : null;
  found.functions.push({
    path,
    name: holder ? `${holder.name.text}.${name}` : name,
    line: line(node.name ?? node),
    bases: (holder?.heritageClauses ?? []).flatMap((each) => each.types.map((type) => type.expression.getText())),
    body: start && [start.line + 1, start.character],
    is_called: name !== "constructor" && !ts.isAccessor(node),
  });
}

function visit(path, node) {
  const called = ts.isCallExpression(node) ? node.expression : ts.isTaggedTemplateExpression(node) && node.tag;
  const name = called && (ts.isPropertyAccessExpression(called) ? called.name : called);
  if (name && ts.isMemberName(name)) {
    let symbol = checker.getSymbolAtLocation(name);
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    const to = (symbol?.declarations ?? []).map((each) => [
      relative(".", each.getSourceFile().fileName),
      line(each.name ?? each),
    ]);
    found.calls.push({ path, line: line(name), first_line: line(node), to });
  }
  ts.forEachChild(node, (child) => visit(path, child));
}

for (const path of paths) {
  const file = program.getSourceFile(path);
  found.spans[path] = [];
  for (const [node, holder] of members(file)) {
    found.spans[path].push([line(node), line(node, node.end)]);
    if (path.startsWith(source)) describe(path, node, holder);
  }
  visit(path, file);
}
process.stdout.write(JSON.stringify(found));
