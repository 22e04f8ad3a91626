<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="7" failures="2" errors="0" time="0.014967867">
    <testsuite name="bad.test.mjs" timestamp="2026-12-25T14:00:33.356Z" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="bad.test.mjs" name="bad.test.mjs" time="0">
            <failure message="Failed to parse source for import analysis because the content contains invalid JS syntax. If you are using JSX, make sure to name the file with the .jsx or .tsx extension." type="Error">
Error: Failed to parse source for import analysis because the content contains invalid JS syntax. If you are using JSX, make sure to name the file with the .jsx or .tsx extension.
  Plugin: vite:import-analysis
  File: /project/bad.test.mjs:1:0
  1  |  syntax error here(
     |  ^
  2  |  
 ❯ TransformPluginContext._formatLog ../node_modules/vite/dist/node/chunks/config.js:29250:43
 ❯ TransformPluginContext.error ../node_modules/vite/dist/node/chunks/config.js:29247:14
 ❯ TransformPluginContext.transform ../node_modules/vite/dist/node/chunks/config.js:27333:10
 ❯ EnvironmentPluginContainer.transform ../node_modules/vite/dist/node/chunks/config.js:29048:14
 ❯ loadAndTransform ../node_modules/vite/dist/node/chunks/config.js:22914:26
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="cart.test.mjs" timestamp="2026-12-25T14:00:33.368Z" tests="6" failures="1" errors="0" skipped="1" time="0.014967867">
        <testcase classname="cart.test.mjs" name="cart &gt; adds # items" time="0.000925446">
        </testcase>
        <testcase classname="cart.test.mjs" name="cart &gt; totals &gt; rounds" time="0.011450639">
            <system-out>
ok 1 - rounds

            </system-out>
            <failure message="Expected values to be strictly equal:

1 !== 2
" type="AssertionError">
AssertionError: Expected values to be strictly equal:

1 !== 2


- Expected
+ Received

- 2
+ 1

 ❯ cart.test.mjs:5:63
            </failure>
        </testcase>
        <testcase classname="cart.test.mjs" name="cart &gt; totals &gt; converts" time="0">
            <skipped/>
        </testcase>
        <testcase classname="cart.test.mjs" name="cart &gt; holds 1 items" time="0.000180519">
        </testcase>
        <testcase classname="cart.test.mjs" name="cart &gt; holds 2 items" time="0.000173725">
        </testcase>
        <testcase classname="cart.test.mjs" name="sums 1 and 2" time="0.000127169">
        </testcase>
    </testsuite>
</testsuites>
