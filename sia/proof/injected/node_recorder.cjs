// Notes which of the project's functions run for each test file, through V8's coverage. Jest, Vitest and
// `node --test` load the modules anew for each file, so whatever runs between `begin` and `end` is that file's own.
"use strict";
const fs = require("fs");
const inspector = require("inspector");
const Module = require("module");
const path = require("path");
const { fileURLToPath } = require("url");
const vm = require("vm");

// Bound now, because tests mock them.
const { readFileSync, realpathSync, writeFileSync } = fs;
const { parse, stringify } = JSON;
const { post } = inspector.Session.prototype;
const { randomUUID } = require("crypto");
const { root, folder } = parse(readFileSync(path.join(__dirname, "asked.json"), "utf8")).record;

// In place of a line: the code outside every function, and all the code of the file.
const TOP_LEVEL = 0;
const WHOLE = -1;
// What Vitest and Jest put before a module's first line.
const WRAPPER = /^(?:'use strict';async \([^)]*\)=>\{\{|\(\{"Object\.<anonymous>":function\([^)]*\)\{)/;
const LEAVING = {
  "node:child_process": [/^(spawn|spawnSync)$/, "started a process"],
  "node:internal/worker": [/^Worker$/, "started a worker"],
  "node:net": [/^(lookupAndConnect|internalConnect)$/, "connected to a server"],
};

let open;
let sharesProcess = false;
let isDisplaced = !!process.env.NODE_V8_COVERAGE;

function quietly(action) {
  try {
    action();
  } catch (_) {
    // With no record, the test file counts as reached by every edit.
  }
}

function ask(session, method, parameters) {
  let answer;
  post.call(session, method, parameters, (error, result) => (answer = error ? undefined : result));
  if (!answer) throw new Error(method);
  return answer;
}

function close() {
  const { session } = open;
  open = undefined;
  quietly(() => ask(session, "Profiler.stopPreciseCoverage"));
  session.disconnect();
}

// V8 has one set of counters, and reading resets them. They are left to the project's own coverage.
inspector.Session.prototype.post = function (method, ...rest) {
  if (/^Profiler\.\w+Coverage$/.test(method)) {
    isDisplaced = true;
    if (open) quietly(close);
  }
  return post.call(this, method, ...rest);
};

// A function that is turned into text can be read, or run elsewhere, with no call for V8 to count.
const watched = new WeakSet();
const { apply } = Reflect;
function watchTexts({ prototype }) {
  if (watched.has(prototype)) return;
  watched.add(prototype);
  prototype.toString = new Proxy(prototype.toString, {
    apply(target, subject, given) {
      const text = apply(target, subject === prototype.toString ? target : subject, given);
      if (open) open.texts[text] = true;
      return text;
    },
  });
}

// Jest gives each test file globals of its own.
function begin(test, sources, globals = globalThis) {
  quietly(() => {
    if (open) close();
    if (isDisplaced || inspector.url()) return;
    const session = new inspector.Session();
    session.connect();
    const file = path.join(folder, `${randomUUID()}.json`);
    // Until it is replaced, it keeps another run of the same test file from passing for the whole.
    writeFileSync(file, stringify({ tests: { [test]: { ran: [], gap: "was not recorded to its end" } }, loading: [] }));
    watchTexts(Function);
    watchTexts(globals.Function);
    open = { session, test, file, sources, texts: Object.create(null) };
    ask(session, "Profiler.enable");
    // Counting calls alone would switch off V8's optimiser. Counting blocks does not.
    ask(session, "Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  });
}

function place(url) {
  let file = url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/, "");
  if (!path.isAbsolute(file) || file.slice(root.length).includes(`${path.sep}node_modules${path.sep}`)) return "";
  quietly(() => (file = realpathSync(file)));
  return file.startsWith(root + path.sep) ? file : "";
}

// From an offset in the script to a line of the file. Undefined where that cannot be told.
function lineFinder(file, source) {
  const skipped = (WRAPPER.exec(source) || [""])[0].length;
  const starts = [skipped, ...Array.from(source.matchAll(/\r\n|[\n\r\u2028\u2029]/g), (at) => at.index + at[0].length)];
  const lineAt = (offset) => {
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle;
    }
    return low;
  };
  const written = readFileSync(file, "utf8").replace(/^\ufeff/, "");
  if (/\r(?!\n)|[\u2028\u2029]/.test(written)) return undefined;
  // Node's own type stripping leaves spaces where the types were.
  const isBlanked = () => written.split("").every((each, at) => each === source[at] || /[\s;()]/.test(source[at] || "x"));
  if (source.startsWith(written, skipped) || isBlanked()) return (offset) => lineAt(offset) + 1;
  const inline = Array.from(source.matchAll(/\/\/# sourceMappingURL=data:[^,\n]*base64,([\w+/=]+)/g)).pop();
  const payload = inline && parse(Buffer.from(inline[1], "base64").toString());
  if (!payload || payload.sources.length !== 1 || path.basename(payload.sources[0]) !== path.basename(file)) return undefined;
  // A map that lost a step of the way leads to some other text.
  const [content = written] = payload.sourcesContent || [];
  if (content !== null && content.trim() !== written.trim()) return undefined;
  const map = new Module.SourceMap(payload);
  return (offset) => {
    const line = lineAt(offset);
    const { generatedLine, originalLine } = map.findEntry(line, offset - starts[line]);
    return generatedLine === line && originalLine !== undefined ? originalLine + 1 : TOP_LEVEL;
  };
}

// With no source map, as from Vitest 5, a list of names stands for all the file but the functions of those names.
function neverCalled(functions) {
  const nameOf = ({ functionName }) => functionName.split(/[ .]/).pop();
  const called = new Set(functions.filter(({ ranges }) => ranges[0].count).map(nameOf));
  return functions.map(nameOf).filter((name) => name && !called.has(name));
}

function linesRun(file, source, functions) {
  const called = functions.map(({ ranges }) => ranges[0]).filter(({ count }) => count);
  const isOuter = ({ startOffset, endOffset }) =>
    (startOffset === 0 && endOffset >= source.length) || (WRAPPER.test(source) && startOffset < WRAPPER.exec(source)[0].length);
  // With no call of the module itself, it was loaded before counting began.
  if (!called.some(isOuter) || Object.keys(open.texts).some((text) => source.includes(text))) return [WHOLE];
  const lineOf = lineFinder(file, source);
  if (!lineOf) return [neverCalled(functions)];
  const points = ({ startOffset: start, endOffset: end }) => [start, (start + end) >> 1, end - 1];
  return called.filter((each) => !isOuter(each)).flatMap(points).map(lineOf);
}

function end() {
  if (!open) return;
  quietly(() => {
    const { session, test, file } = open;
    const counted = new Map(ask(session, "Profiler.takePreciseCoverage").result.map((each) => [each.scriptId, each]));
    const own = [...counted.values()].filter(({ url }) => place(url));
    const isKnown = open.sources && own.every(({ url }) => open.sources.get(place(url)));
    const scripts = isKnown ? own : [];
    if (!isKnown) {
      session.on("Debugger.scriptParsed", ({ params }) => scripts.push(params));
      ask(session, "Debugger.enable");
    }
    const [ran, loading] = [[], []];
    let gap = "";
    for (const { url, functions } of counted.values()) {
      const [names, why] = LEAVING[url] || [];
      if (names && functions.some((each) => names.test(each.functionName) && each.ranges[0].count)) gap = why;
    }
    for (const { scriptId, url } of scripts) {
      const script = counted.get(scriptId);
      // A worker of Jest still holds the scripts of its earlier test files.
      const from = script || !sharesProcess ? place(script ? script.url : url) : "";
      if (!from) continue;
      let lines = [WHOLE];
      const source = () => (isKnown ? open.sources.get(from) : ask(session, "Debugger.getScriptSource", { scriptId }).scriptSource);
      if (script) quietly(() => (lines = linesRun(from, source(), script.functions)));
      loading.push([from, TOP_LEVEL]);
      for (const line of new Set(lines)) if (line !== TOP_LEVEL) ran.push([from, line]);
    }
    writeFileSync(file, stringify({ tests: { [test]: { ran, gap } }, loading }));
  });
  quietly(close);
}

const OPTION = `--require=${__filename}`;
const VITEST_OPTION = `--require=${path.join(__dirname, "vitest_worker.cjs")}`;

function dropOption(option = OPTION) {
  if (process.execArgv.includes(option)) process.execArgv.splice(process.execArgv.indexOf(option), 1);
}

// Jest makes one runtime for each test file, before the set-up files, and tears it down after the last hook.
function inJest() {
  sharesProcess = true;
  const load = Module._load;
  function loading(request, ...rest) {
    const exported = load.call(this, request, ...rest);
    if (request !== "jest-runtime" || typeof exported.default !== "function") return exported;
    if (Module._load === loading) Module._load = load;
    quietly(() => {
      exported.default = class Runtime extends exported.default {
        constructor(...given) {
          super(...given);
          dropOption();
          begin(given.find((each) => typeof each === "string"), undefined, given[1].global);
        }

        teardown() {
          end();
          return super.teardown();
        }
      };
    });
    return exported;
  }
  Module._load = loading;
}

// Jest starts its workers with its own options.
function jest() {
  inJest();
  process.execArgv.push(OPTION);
}

// A set-up file would pass through the project's own Vite, which may refuse it. An option of Node's does not.
function vitest({ config, projects = [] }) {
  if (config.bail || (config.coverage.enabled && config.coverage.provider !== "istanbul")) return;
  const isApart = ({ isolate, singleFork, singleThread } = {}) => isolate !== false && !singleFork && !singleThread;
  const every = [config, ...projects.map((each) => each.config)];
  if (!every.every((own) => isApart(own) && Object.values(own.poolOptions || {}).every(isApart))) return;
  for (const own of new Set(every)) {
    // Before Vitest 4, each pool has options of its own.
    const holders = own.poolOptions ? ["forks", "threads"].map((pool) => (own.poolOptions[pool] ||= {})) : [own];
    for (const each of holders) each.execArgv = [...(each.execArgv || []), VITEST_OPTION];
  }
}

// A worker runs one test file. It is ended with no event, soon after it says that it is done.
function inVitest() {
  dropOption(VITEST_OPTION);
  // Asking V8's debugger for the scripts costs more than a small test file does.
  const sources = new Map();
  const run = vm.runInThisContext;
  vm.runInThisContext = function (code, options) {
    quietly(() => {
      const { files } = globalThis.__vitest_worker__.ctx;
      const file = place(options.filename);
      if (!file || files.length !== 1) return;
      if (!sources.size) begin(files[0].filepath, sources);
      sources.set(file, sources.has(file) && sources.get(file) !== code ? "" : code);
    });
    return run.call(this, code, options);
  };
  const { MessagePort, isMainThread } = require("worker_threads");
  const [holder, name] = isMainThread ? [process, "send"] : [MessagePort.prototype, "postMessage"];
  const send = holder[name];
  if (!send) return;
  holder[name] = function (message, ...rest) {
    quietly(() => (message.type === "testfileFinished" || ("taskId" in message && "result" in message)) && end());
    return send.call(this, message, ...rest);
  };
}

function nodeTest() {
  begin(process.argv[1]);
  process.on("exit", end);
}

module.exports = { inVitest, jest, vitest, nodeTest };

if (process.execArgv.includes(OPTION)) {
  dropOption();
  inJest();
}
