// Copied beside each run and loaded by every Node process of a check. In a test runner it writes down each
// result as a line of JSON; anywhere else it does nothing. It is also the reporter that Vitest is given.
"use strict";
const fs = require("fs");
const path = require("path");
const v8 = require("v8");

const asked = JSON.parse(fs.readFileSync(path.join(__dirname, "asked.json"), "utf8"));
// Bound now, because tests mock the file system and the clock.
const { openSync, writeSync } = fs;
const { stringify } = JSON;
const own = path.join(__dirname, `${Date.now()}-${process.pid}`);
let log;

function write(record) {
  log = log || openSync(`${own}.jsonl`, "a");
  writeSync(log, stringify(record) + "\n");
}

function quietly(action) {
  try {
    action();
  } catch (_) {
    // The tests must run as they would without this file. What they print is still read.
  }
}

function record(runner, ...given) {
  if (asked.record) quietly(() => require("./recorder.cjs")[runner](...given));
}

function told(error) {
  if (!error || typeof error !== "object") return String(error);
  const stack = String(error.stack || "").split("\n");
  const frames = stack.filter((line) => /^\s+at /.test(line));
  const name = error.code === "ERR_ASSERTION" ? "AssertionError" : error.name || "Error";
  // Vitest cuts long values short in the message.
  const received = /…/.test(error.message) && typeof error.actual === "string" ? [error.actual.slice(0, 2000)] : [];
  return [`${name}: ${error.message}`, ...received, ...frames].join("\n");
}

function has(pattern) {
  return process.argv.slice(2).some((word) => pattern.test(word));
}

function drop(pattern) {
  for (let at = process.argv.length - 1; at > 1; at--) {
    const hasValue = /^(\d+|true|false)$/.test(process.argv[at + 1]);
    if (pattern.test(process.argv[at])) process.argv.splice(at, hasValue ? 2 : 1);
  }
}

function add(...words) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...words);
}

function escaped(name) {
  return name.trim().replace(/[.*+?^${}()|[\]\\/]/g, "\\$&");
}

// Matches the full title of each wanted test. Empty when all have to run.
function wanted() {
  const titles = asked.only.map((names) => names.map(escaped).join("\\s+(?:> )?"));
  return titles.length ? `^\\s*(?:${titles.join("|")})\\s*$` : "";
}

function narrow() {
  if (wanted() && !has(/^(-t|--test-?name-?pattern)(=|$)/i)) add(`--testNamePattern=${wanted()}`);
}

function unfinished(file, names = []) {
  write({ file, names, outcome: "failed", message: "The process ended before its tests did." });
}

function jest() {
  if (asked.trial) {
    drop(/^(-[bu]|--(bail|ci|coverage|collectCoverage|updateSnapshot|update-snapshot))(=|$)/);
    add("--bail=0", "--ci", "--coverage=false");
  }
  const at = process.argv.findIndex((word) => /^--output-?file(=|$)/i.test(word));
  const report = at < 0 ? `${own}.json` : process.argv[at].split("=")[1] || process.argv[at + 1];
  const runsNothing = has(/^(-[hv]|--(list-?tests|show-?config|clear-?cache|version|help|init))$/i);
  if (runsNothing || (at < 0 && has(/^--json$/))) return;
  narrow();
  record("jest");
  if (at < 0) add("--json", `--outputFile=${report}`);
  const stamp = () => fs.existsSync(report) && fs.statSync(report).mtimeMs;
  const before = stamp();
  process.on("exit", (code) =>
    quietly(() => {
      if (stamp() !== before) fromJest(JSON.parse(fs.readFileSync(report)));
      else if (!code) unfinished("", ["jest"]);
    }),
  );
}

function fromJest(report) {
  let anyFailed = false;
  for (const { name: file, status, message, assertionResults: tests } of report.testResults) {
    for (const test of tests) {
      const isMatcher = (test.failureDetails || []).some((each) => each && each.matcherResult);
      const said = (test.failureMessages || []).join("\n");
      write({
        file,
        names: [...test.ancestorTitles, test.title],
        outcome: test.status === "failed" || (test.status === "passed" && !test.failing) ? test.status : "skipped",
        message: isMatcher ? said.replace(/^Error: /, "AssertionError: ") : said,
        flaky: test.invocations > 1,
      });
    }
    if (status === "failed" && !tests.some((test) => test.status === "failed")) {
      write({ file, names: [], outcome: "failed", message, unloaded: !tests.length });
    }
    anyFailed = anyFailed || status === "failed";
  }
  if (!report.success && !anyFailed && report.testResults.length) {
    write({ file: "", names: ["jest"], outcome: "failed", message: "Jest failed the run, but no test." });
  }
}

function vitest() {
  if (has(/^(list|bench|init|--merge-?reports.*)$/i)) return;
  if (asked.trial) {
    drop(/^(-u|--(bail|update|coverage|coverage\.enabled))(=|$)/);
    add("--coverage.enabled=false");
  }
  narrow();
  const hasReporter = has(/^--reporters?(=|$)/);
  // A reporter on the command line takes the place of those in the settings.
  const usual = hasReporter ? [] : ["--reporter=default"];
  if (hasReporter || !asked.junit || asked.trial) add(...usual, `--reporter=${path.join(__dirname, "reporter.mjs")}`);
}

class VitestReporter {
  onInit(vitest) {
    record("vitest", vitest);
    if (!asked.trial) return;
    quietly(() => {
      for (const { config } of [vitest, ...(vitest.projects || [])]) {
        config.bail = 0;
        config.snapshotOptions.updateSnapshot = "none";
      }
    });
  }

  // Vitest 4 has only this hook, and Vitest 2 only the next.
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((each) => each.task), errors);
  }

  onFinished(files = [], errors = []) {
    quietly(() => {
      for (const file of files) fromVitest(file, file.filepath, []);
      if (errors.length) write({ file: "", names: ["vitest"], outcome: "failed", message: told(errors[0]) });
    });
  }
}

function fromVitest(task, file, names) {
  const { state, errors = [], retryCount } = task.result || {};
  const isNew = (error) => /^Snapshot .* mismatched/.test(error.message) && /^(undefined)?$/.test(error.expected || "");
  const message = errors.map((error) => (isNew(error) ? "The snapshot was not written." : told(error))).join("\n");
  if (task.tasks) {
    for (const inner of task.tasks) fromVitest(inner, file, [...names, inner.name]);
    if (errors.length) write({ file, names, outcome: "failed", message, unloaded: !names.length && !task.tasks.length });
  } else {
    const outcome = state === "fail" ? "failed" : state === "pass" && !task.fails ? "passed" : "skipped";
    write({ file, names, outcome, message, flaky: retryCount > 0 });
  }
}

// Mocha may start itself again in a new process, so this stays loaded until tests begin.
function mocha(unload) {
  const home = fs.realpathSync(process.argv[1]).replace(/[\\/](bin|lib[\\/]cli)[\\/][^\\/]+$/, "");
  const { prototype } = require(home).Runner;
  const { emit, run } = prototype;
  let first;
  let left = 0;
  let current;
  const goOn = (suite) => suite.bail(false).suites.forEach(goOn);
  prototype.run = function (...given) {
    quietly(() => {
      if (first) return;
      if (asked.trial) goOn(this.suite);
      if (wanted() && this._grep === this._defaultGrep) this.grep(new RegExp(wanted()));
    });
    return run.apply(this, given);
  };
  prototype.emit = function (event, test, error) {
    quietly(() => {
      if (event === "start" && !first) {
        first = this;
        unload();
      }
      if (this !== first) return;
      // `only` has been applied by now. In parallel mode the tests are in other processes.
      if (event === "start") left = this.isParallelMode && this.isParallelMode() ? 0 : this.grepTotal(this.suite);
      if (event === "end") left = 0;
      if (event === "test") current = test;
      if (event === "test end") left--;
      if (["pass", "fail", "pending"].includes(event)) fromMocha(event, test, error);
    });
    return emit.apply(this, arguments);
  };
  process.on("exit", () =>
    quietly(() => left > 0 && (current ? unfinished(current.file, current.titlePath()) : unfinished("", ["mocha"]))),
  );
}

function fromMocha(event, test, error) {
  write({
    file: test.file || "",
    names: test.titlePath(),
    outcome: { pass: "passed", fail: "failed", pending: "skipped" }[event],
    message: error ? told(error) : "",
    flaky: !!test.currentRetry && test.currentRetry() > 0,
  });
}

// `node --test` hands its own options to the process of each file. Node 20 matches only a test's last name.
function nodeParent() {
  if (process.execArgv.some((word) => word.startsWith("--test-name-pattern"))) return;
  process.execArgv.push(...asked.only.map((names) => `--test-name-pattern=/^${escaped(names.at(-1))}$/`));
}

// Each file of `node --test` runs in a process that sends its events up through standard output.
function nodeTest() {
  const file = process.argv[1];
  const open = [];
  const send = process.stdout.write;
  process.stdout.write = function (chunk, ...rest) {
    if (chunk instanceof Uint8Array && chunk[0] === 0xff) {
      quietly(() => fromNode(v8.deserialize(chunk.subarray(6)), file, open));
    }
    return send.call(this, chunk, ...rest);
  };
  let message = "";
  process.on("uncaughtExceptionMonitor", (error) => quietly(() => (message = message || told(error))));
  let hasDrained = process.execArgv.includes("--test-force-exit");
  process.on("beforeExit", () => (hasDrained = true));
  process.on("exit", (code) =>
    quietly(() => {
      if (code && !open.failed) write({ file, names: [], outcome: "failed", message, unloaded: !!message });
      // After `process.exit(0)`, Node passes the file whatever was still to come.
      const hasTests = process.moduleLoadList.includes("NativeModule test");
      // A test that exits at once does so before the event of its start is sent.
      Error.stackTraceLimit = 100;
      const isInTest = /at Test\.runInAsyncScope /.test(new Error().stack);
      if (!code && !hasDrained && hasTests && (open.left !== 0 || isInTest)) unfinished(file);
    }),
  );
  record("nodeTest");
}

function fromNode({ type, data }, file, open) {
  if (type === "test:start") open.splice(data.nesting, Infinity, { name: data.name });
  if (type === "test:enqueue") open.left = (open.left || 0) + 1;
  if (type !== "test:pass" && type !== "test:fail") return;
  open.left--;
  const parents = open.slice(0, data.nesting);
  const names = [...parents.map((each) => each.name), data.name];
  const isExcused = data.todo !== undefined && data.todo !== false;
  if (type === "test:pass" || isExcused) {
    const outcome = isExcused || data.skip || data.skip === "" || data.expectFailure ? "skipped" : "passed";
    if (data.details.type !== "suite") write({ file, names, outcome, bare: true });
    return;
  }
  const error = revived(data.details.error);
  const inner = error.failureType === "subtestsFailed" && open[data.nesting].message;
  const message = inner || told(error.cause && error.cause.message ? error.cause : error);
  for (const parent of parents) parent.message = parent.message || message;
  open.failed = true;
  if (!inner || data.details.type !== "suite") write({ file, names, outcome: "failed", message, bare: true });
}

// Node sends an error as a byte for its kind and then its property descriptors.
function revived(bytes) {
  if (!(bytes instanceof Uint8Array)) return bytes;
  if (bytes[0] > 1) return { message: Buffer.from(bytes.subarray(1)).toString() };
  const sent = v8.deserialize(bytes.subarray(1));
  if (bytes[0] === 1) return sent;
  const error = { name: sent.constructor };
  for (const [key, { value }] of Object.entries(sent.properties)) error[key] = key === "cause" ? revived(value) : value;
  return error;
}

function runner() {
  const script = (process.argv[1] || "").replace(/\\/g, "/");
  if (process.env.NODE_TEST_CONTEXT === "child-v8") return nodeTest;
  if (/\/(\.bin\/jest|jest(-cli)?\/bin\/jest(\.js)?|react-scripts\/scripts\/test\.js)$/.test(script)) return jest;
  if (/\/(\.bin\/vitest|vitest\/vitest\.mjs)$/.test(script)) return vitest;
  if (/\/(\.bin\/_?mocha|mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli(\.js)?))$/.test(script)) return mocha;
}

module.exports = VitestReporter;

quietly(() => {
  const options = process.env.NODE_OPTIONS || "";
  const start = runner();
  if (!options.includes(asked.option)) return;
  if (!start) return process.execArgv.includes("--test") && nodeParent();
  // A runner that a test starts is that test's own business.
  const unload = () => {
    process.env.NODE_OPTIONS = options.replace(asked.option, "").trim();
    if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  };
  if (start !== mocha) unload();
  start(unload);
});
