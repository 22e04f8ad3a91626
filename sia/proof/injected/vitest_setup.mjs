// The first of Vitest's set-up files, so its hook is the last to run.
import { createRequire } from "node:module";
import { afterAll, expect } from "vitest";

try {
  const recorder = createRequire(RECORDER)(RECORDER);
  recorder.inVitest(expect.getState().testPath);
  afterAll(() => recorder.end());
} catch {
  // The tests must run as they would without this file.
}
