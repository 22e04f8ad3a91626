// @ts-check
// The only place that starts a process.

const { execFile } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

const READ_MILLISECONDS = 120_000;
const MOST_BYTES = 64 * 1024 * 1024;
// Where a plugin's set-up puts `sia`.
const PRIVATE_BIN = path.join(os.homedir(), ".local", "share", "sia", "bin");

/** The program could not be started, or is not SIA. */
class Missing extends Error {
  /** @param {string} cause */
  constructor(cause) {
    super(`${cause}\nFix: Install SIA, or give its full path in the setting sia.path.`);
  }
}

/** SIA's own words: the cause, its code and the fix. */
class Refused extends Error {
  get isUninitialized() {
    return this.message.includes("[not-initialized]");
  }
}

function program() {
  const given = String(vscode.workspace.getConfiguration("sia").get("path") ?? "").trim() || "sia";
  const name = given.replace(/^~(?=[\\/])/, () => os.homedir());
  if (path.isAbsolute(name)) return name;
  // A relative path, or a search that takes in the working directory, would let each project choose the program.
  if (name !== path.basename(name)) throw new Missing(`The path ${given} is relative.`);
  const file = process.platform === "win32" && !path.extname(name) ? `${name}.exe` : name;
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), PRIVATE_BIN].filter(path.isAbsolute);
  const found = folders.map((folder) => path.join(folder, file)).find(isFile);
  if (!found) throw new Missing(`${given} is not on the PATH.`);
  return found;
}

/** @param {string} file */
function isFile(file) {
  try {
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** @param {string} text */
function parsed(text) {
  try {
    const value = JSON.parse(text);
    return Array.isArray(value.findings) && !value.refused ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} file
 * @param {import("node:child_process").ExecFileException | null} failure
 * @param {string} stderr
 */
function explained(file, failure, stderr) {
  // Progress lines come before the refusal.
  const refusal = /^sia: ([^]*)/m.exec(stderr);
  if (refusal) return new Refused(refusal[1].trim());
  if (failure?.syscall) return new Missing(`${file} could not be started (${failure.code}).`);
  if (failure?.killed || failure?.signal) {
    return new Refused("SIA was stopped before it answered.\nFix: Run the command in a terminal to see why.");
  }
  return new Missing(`${file} did not answer as SIA does. ${stderr.trim().split("\n").at(-1)}`.trim());
}

/**
 * A command's JSON result, which a failed check has too. One that the user can cancel has no time limit here.
 * @param {string} folder
 * @param {string[]} words
 * @param {{ token: vscode.CancellationToken, tell: (text: string) => void }} [watcher]
 * @returns {Promise<any>}
 */
function sia(folder, words, watcher) {
  return new Promise((resolve, reject) => {
    if (!fs.existsSync(folder)) throw new Refused(`${folder} is gone.\nFix: Open another folder.`);
    const file = program();
    const options = { cwd: folder, maxBuffer: MOST_BYTES, timeout: watcher ? 0 : READ_MILLISECONDS, windowsHide: true };
    const child = execFile(file, words, options, (failure, stdout, stderr) => {
      cancelling?.dispose();
      const result = parsed(stdout);
      if (result) resolve(result);
      else reject(explained(file, failure, stderr));
    });
    // On SIGTERM, SIA ends the checks that it started.
    const cancelling = watcher?.token.onCancellationRequested(() => child.kill());
    child.stdin?.end();
    if (watcher) child.stderr?.on("data", watcher.tell);
  });
}

module.exports = { Missing, Refused, isFile, sia };
