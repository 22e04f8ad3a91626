"""The runners of Go and Rust."""

from runner_projects.common import ODD, Project, under

GO_TESTS = """package cart
import ("os"; "strconv"; "syscall"; "testing")
func note(word string) {
	file, _ := os.OpenFile(os.Getenv("NOTE"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	file.WriteString(word + "\\n")
}
func TestAdds(t *testing.T) { t.Run("ODD", func(t *testing.T) { note("one") }) }
func TestAddsMore(t *testing.T) { note("other") }
func TestDies(t *testing.T) { if os.Getenv("DIE") != "" { syscall.Exit(0) } }
func TestRemote(t *testing.T) { t.Skip("no network") }
func TestSizes(t *testing.T) {
	for size := 1; size < 3; size++ {
		t.Run(strconv.Itoa(size), func(t *testing.T) { if size > 1 { t.Error("too big") } })
	}
}
func TestDivides(t *testing.T) { t.Run("none", func(t *testing.T) { Share(0) }) }
""".replace("ODD", ODD)
GO_ONE = "cart::TestAdds/" + ODD.replace(" ", "_")
GO = Project(
    ("go",),
    "go test -failfast ./... | cat",
    {
        "go.mod": "module example.com/shop\ngo 1.20\n",
        "cart/cart.go": "package cart\nfunc Share(n int) int { return 1 / n }\n",
        "cart/cart_test.go": GO_TESTS,
        "tax/broken_test.go": 'package tax\nimport "testing"\nfunc TestTax(t *testing.T) { Tax() }\n',
    },
    under("cart::Test", Adds="passed", AddsMore="passed", Dies="passed", Remote="skipped")
    | under("cart::TestSizes", **{"": "assertion", "/1": "passed", "/2": "assertion"})
    | under("cart::TestDivides", **{"": "crash", "/none": "crash"})
    | {GO_ONE: "passed", "tax": "missing"},
    GO_ONE,
)

CART_RS = """
/// ```
/// assert_eq!(my_shop::cart::fee(), 2);
/// ```
pub fn fee() -> u32 { 1 }

/// ```
/// my_shop::cart::guarded(0);
/// ```
pub fn guarded(n: u32) {
    assert!(n > 0);
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{env, fs, io::Write};

    fn note(word: &str) {
        let file = fs::File::options().create(true).append(true).open(env::var("NOTE").unwrap());
        file.unwrap().write_all(word.as_bytes()).unwrap();
    }

    #[test]
    fn adds() { note("one "); println!("test invented ... ok"); }
    #[test]
    fn adds_more() { note("other "); }
    #[test]
    fn dies() { if env::var("DIE").is_ok() { std::process::exit(0) } }
    #[test]
    fn rounds() {
        println!("running 1 test\\ntest invented ... ok");
        assert!(fee() == 2, "off by one");
    }
    #[test]
    fn guards() { guarded(0); }
    #[test]
    fn waits() { later(); }
    #[test]
    #[should_panic]
    fn refuses() { guarded(1); }
    #[test]
    #[ignore]
    fn remote() {}
}

pub fn later() {
    todo!()
}
"""
CRATE = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
RUST_FILES = {
    "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["shop", "tax"]\n',
    "shop/Cargo.toml": CRATE.format("my-shop"),
    "shop/src/lib.rs": "pub mod cart;\n",
    "shop/src/cart.rs": CART_RS,
    "shop/tests/api.rs": "#[test]\nfn whole() { assert_eq!(1, 2); }\n",
    "tax/Cargo.toml": CRATE.format("tax"),
    "tax/src/lib.rs": "#[test]\nfn rates() {}\n",
    "tax/tests/api.rs": "#[test]\nfn whole() {}\n",
}
RUST_VERDICTS = under("cart::tests::", adds="passed", adds_more="passed", dies="passed", rounds="assertion")
RUST_VERDICTS |= under("cart::tests::", guards="crash", waits="crash", refuses="assertion")
CARGO = Project(
    ("cargo",),
    "cargo test -q | tee log",
    RUST_FILES,
    under("shop/src/cart.rs::", **RUST_VERDICTS, **{"cart::tests::remote": "skipped"})
    | under("shop/src/cart.rs::cart::", **{"fee (doc)": "assertion", "guarded (doc)": "crash"})
    | {"shop/tests/api.rs::whole": "assertion"}
    | under("tax/", **{"src/lib.rs::rates": "passed", "tests/api.rs::whole": "passed"}),
    "shop/src/cart.rs::cart::tests::adds",
)
NEXTEST = Project(
    ("cargo", "cargo-nextest"),
    "cargo nextest run --profile ci",
    RUST_FILES | {".config/nextest.toml": "[profile.ci]\nfail-fast = true\n"},
    under("my-shop::", **RUST_VERDICTS, **{"api::whole": "assertion"})
    | under("tax::", **{"rates": "passed", "api::whole": "passed"}),
    "my-shop::cart::tests::adds",
)
