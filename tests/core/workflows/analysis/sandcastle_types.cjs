// Prints, as JSON, the option paths of each export of the Sandcastle in the given node_modules,
// and those of each method of the objects that its calls give back.
const path = require("node:path");

const modules = process.argv[2];
const ts = require(path.join(modules, "typescript"));
const root = path.join(modules, "@ai-hero/sandcastle");
const entries = Object.values(require(path.join(root, "package.json")).exports);
const files = entries.map((entry) => path.join(root, entry.types));
const program = ts.createProgram(files, { module: ts.ModuleKind.NodeNext, types: [] });
const checker = program.getTypeChecker();

const alternatives = (type) => (type.isUnion() ? type.types : [type]);
const signatures = (symbol) => checker.getTypeOfSymbol(symbol).getNonNullableType().getCallSignatures();
const isOwn = (symbol) => symbol.declarations?.some((one) => one.getSourceFile().fileName.includes("/@ai-hero/"));
const properties = (type) =>
  alternatives(checker.getApparentType(type))
    .flatMap((one) => (checker.isArrayType(one) ? properties(checker.getTypeArguments(one)[0]) : one.getProperties()))
    .filter((symbol) => isOwn(symbol) && !symbol.name.startsWith("__@"));

// These are made by other exports, whose options are listed in their turn.
const MADE_ELSEWHERE = ["agent", "sandbox", "output"];

function optionPaths(type, prefix = "") {
  return properties(type).flatMap((symbol) => {
    const name = prefix + symbol.name;
    const inner = MADE_ELSEWHERE.includes(name) ? [] : optionPaths(checker.getTypeOfSymbol(symbol), `${name}.`);
    return inner.length ? inner : [name];
  });
}

const found = {};
const visited = new Set();

function visit(name, symbol) {
  const calls = signatures(symbol);
  const parameters = calls.flatMap((call) => call.parameters);
  found[name] = parameters.flatMap((one) => optionPaths(checker.getTypeOfSymbol(one)));
  const results = calls.map((call) => checker.getAwaitedType(call.getReturnType()));
  for (const type of calls.length ? results : [checker.getTypeOfSymbol(symbol)]) {
    if (visited.has(type)) continue;
    visited.add(type);
    for (const member of properties(type)) {
      if (signatures(member).length) visit(`${name}.${member.name}`, member);
    }
  }
}

for (const file of files) {
  for (const symbol of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))) {
    const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    if (target.flags & ts.SymbolFlags.Value) visit(symbol.name, target);
  }
}
console.log(JSON.stringify(found));
