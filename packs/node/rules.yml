- text: Take `.only` out again, since it switches the other tests off
  scope: "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"
  forbid: '^[ \t]*(?:describe|it|test|suite|context)(?:\.\w+)*\.only(?:\.(?:concurrent|serial|failing|fails))?(?:\(\s*["''`]|\.(?:each|for)[(`])'
  bad:
    - "  it.only('adds up', () => {"
    - "describe.concurrent.only(\n  'cart',"
    - "test.only.each([1, 2])('adds %i', (n) => {"
  good: ["it.only(...given)", "it('adds up', () => {", "// it.only('adds up')", "query.only('name')"]

- text: Take the `debugger` statement out again
  scope: "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"
  forbid: '^[ \t]*debugger;?[ \t]*$'
  bad: ["  debugger;"]
  good: ["debugger.attach()", "debugger // --inspect asks for it"]

- text: Fix type errors; never switch a whole file's checks off without saying why
  scope: "*.{ts,tsx,mts,cts}"
  forbid: '\A\s*// *@ts-nocheck[ \t]*$'
  bad: ["// @ts-nocheck\nexport const a = 1"]
  good: ["// @ts-nocheck generated from the schema", "// @ts-expect-error the types lack it"]

- text: Never write an assertion that cannot fail
  scope: "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"
  forbid: '^[ \t]*expect\(true\)\.(?:toBe\(true\)|toEqual\(true\)|toBeTruthy\(\))'
  bad: ["  expect(true).toBe(true);"]
  good: ["expect(done).toBe(true)", "expect(true).toBe(false)"]

- text: Never force an audit's fixes, which jump major versions; upgrade the one package
  block_command: npm audit fix --force
  bad: ["npm audit fix --force"]
  good: ["npm audit fix", "npm audit"]

- text: Write the code out; never leave a comment that stands for the rest of it
  scope: "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"
  forbid: '(?i)^[ \t]*// *(?:\.\.\.|…) *\(?(?:(?:the )?rest of (?:the )?|existing |previous )(?:code|file|implementation)(?: (?:remains|stays|is|the|same|unchanged|here))*\)?[ .…]*$'
  bad: ["    // ... existing code ...", "// ... rest of the file remains unchanged"]
  good: ["// The rest of the file is generated.", "// ... and existing code may rely on it"]
