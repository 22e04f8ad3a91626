<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="4" failures="1" errors="0" uuid="b9ae1ed9-2692-4299-ba2f-a8670a94dc20" timestamp="2026-12-25T14:00:38.098+00:00" time="0.108">
    <testsuite name="shop" tests="2" disabled="0" errors="0" failures="1">
        <testcase name="cart::tests::adds" classname="shop" timestamp="2026-12-25T14:00:38.100+00:00" time="0.024">
        </testcase>
        <testcase name="cart::tests::rounds" classname="shop" timestamp="2026-12-25T14:00:38.099+00:00" time="0.105">
            <failure message="thread &apos;cart::tests::rounds&apos; (6428) panicked at src/cart.rs:6:19" type="test failure with exit code 101">thread &apos;cart::tests::rounds&apos; (6428) panicked at src/cart.rs:6:19:
assertion `left == right` failed
  left: 1
 right: 2
stack backtrace:
   0: __rustc::rust_begin_unwind
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/std/src/panicking.rs:689:5
   1: core::panicking::panic_fmt
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/panicking.rs:80:14
   2: core::panicking::assert_failed_inner
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/panicking.rs:439:17
   3: core::panicking::assert_failed::&lt;i32, i32&gt;
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/panicking.rs:394:5
   4: shop::cart::tests::rounds
             at ./src/cart.rs:6:19
   5: shop::cart::tests::rounds::{{closure}}
             at ./src/cart.rs:6:16
   6: core::ops::function::FnOnce::call_once
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/ops/function.rs:250:5
   7: &lt;fn() -&gt; core::result::Result&lt;(), alloc::string::String&gt; as core::ops::function::FnOnce&lt;()&gt;&gt;::call_once
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/ops/function.rs:250:5
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.</failure>
            <system-out>
running 1 test
test cart::tests::rounds ... FAILED

failures:

failures:
    cart::tests::rounds

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 2 filtered out; finished in 0.10s

</system-out>
            <system-err>
thread &apos;cart::tests::rounds&apos; (6428) panicked at src/cart.rs:6:19:
assertion `left == right` failed
  left: 1
 right: 2
stack backtrace:
   0: __rustc::rust_begin_unwind
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/std/src/panicking.rs:689:5
   1: core::panicking::panic_fmt
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/panicking.rs:80:14
   2: core::panicking::assert_failed_inner
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/panicking.rs:439:17
   3: core::panicking::assert_failed::&lt;i32, i32&gt;
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/panicking.rs:394:5
   4: shop::cart::tests::rounds
             at ./src/cart.rs:6:19
   5: shop::cart::tests::rounds::{{closure}}
             at ./src/cart.rs:6:16
   6: core::ops::function::FnOnce::call_once
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/ops/function.rs:250:5
   7: &lt;fn() -&gt; core::result::Result&lt;(), alloc::string::String&gt; as core::ops::function::FnOnce&lt;()&gt;&gt;::call_once
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/ops/function.rs:250:5
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="shop::api" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="whole" classname="shop::api" timestamp="2026-12-25T14:00:38.125+00:00" time="0.028">
        </testcase>
    </testsuite>
    <testsuite name="shop::cli" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="whole" classname="shop::cli" timestamp="2026-12-25T14:00:38.153+00:00" time="0.028">
        </testcase>
    </testsuite>
</testsuites>
