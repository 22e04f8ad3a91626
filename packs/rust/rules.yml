- text: Take `dbg!` out again
  scope: "*.rs"
  forbid: '^[ \t]*dbg!\(.*\);[ \t]*$'
  bad: ["    dbg!(&order);"]
  good: ["/// dbg!(order);", "log::debug!(\"{order:?}\");", "dbg!(order); // the example shows it"]

- text: Never switch a test off without giving the reason
  scope: "*.rs"
  forbid: '^[ \t]*#\[ignore\][ \t]*$'
  bad: ["#[test]\n#[ignore]\nfn adds_up() {"]
  good: ['#[ignore = "needs the network"]', "#[ignore] // takes an hour"]

- text: Never write an assertion that cannot fail
  scope: "*.rs"
  forbid: '^[ \t]*assert!\(true(?:, *".*")?\);'
  bad: ["    assert!(true);", 'assert!(true, "it compiles");']
  good: ["assert!(true_count > 0);", "assert_eq!(true, done);"]

- text: Never point Cargo.toml at a folder of this machine
  scope: "{Cargo.toml,*/Cargo.toml}"
  forbid: '^[\w-]+ *= *\{[^#\n]*\bpath *= *["''](?:/|~/|[A-Za-z]:[\\/])'
  bad: ['shop = { path = "/home/ann/shop" }']
  good: ['shop = { path = "../shop" }', 'path = "src/main.rs"']

- text: Write the code out; never leave a comment that stands for the rest of it
  scope: "*.rs"
  forbid: '(?i)^[ \t]*// *(?:\.\.\.|…) *\(?(?:(?:the )?rest of (?:the )?|existing |previous )(?:code|file|implementation)(?: (?:remains|stays|is|the|same|unchanged|here))*\)?[ .…]*$'
  bad: ["    // ... existing code ...", "// ... rest of the file remains unchanged"]
  good: ["// The rest of the file is generated.", "// ... and existing code may rely on it"]
