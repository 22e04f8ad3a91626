<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="6" failures="1" errors="0" time="0.642">
  <testsuite name="cart" errors="0" failures="1" skipped="1" timestamp="2026-12-25T14:00:27" time="0.342" tests="6">
    <testcase classname="cart adds # items" name="cart adds # items" time="0.002">
    </testcase>
    <testcase classname="cart totals rounds" name="cart totals rounds" time="0.004">
      <failure>assert.strictEqual(received, expected)

Expected value to strictly be equal to:
  2
Received:
  1
    at Object.strictEqual (/project/cart.test.js:5:63)
    at Promise.finally.completed (/project/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/project/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/project/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/project/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/project/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/project/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/project/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/project/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/project/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/project/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/project/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/project/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/project/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/project/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/project/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/project/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart totals converts" name="cart totals converts" time="0">
      <skipped/>
    </testcase>
    <testcase classname="cart holds 1 items" name="cart holds 1 items" time="0.001">
    </testcase>
    <testcase classname="cart holds 2 items" name="cart holds 2 items" time="0">
    </testcase>
    <testcase classname=" sums 1 and 2" name=" sums 1 and 2" time="0">
    </testcase>
  </testsuite>
</testsuites>