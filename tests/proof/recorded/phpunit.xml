<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="/project/tests" tests="4" assertions="4" errors="0" warnings="0" failures="1" skipped="0" time="0.011930">
    <testsuite name="Shop\Tests\CartTest" file="/project/tests/CartTest.php" tests="4" assertions="4" errors="0" warnings="0" failures="1" skipped="0" time="0.011930">
      <testcase name="testAdds" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/project/tests/CartTest.php" line="4" assertions="1" time="0.010712"/>
      <testcase name="rounds" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/project/tests/CartTest.php" line="6" assertions="1" time="0.001172">
        <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\Tests\CartTest::rounds
Failed asserting that 2 is identical to 1.

/project/tests/CartTest.php:6</failure>
      </testcase>
      <testsuite name="Shop\Tests\CartTest::testSizes" tests="2" assertions="2" errors="0" warnings="0" failures="0" skipped="0" time="0.000046">
        <testcase name="testSizes with data set #0" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/project/tests/CartTest.php" line="8" assertions="1" time="0.000031"/>
        <testcase name="testSizes with data set #1" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/project/tests/CartTest.php" line="8" assertions="1" time="0.000015"/>
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>
