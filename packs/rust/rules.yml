- text: Take `dbg!` out again
  scope: "*.rs"
  forbid: '^[ \t]*(?:let [^="/\n]+= *|return )?dbg!\((?:.*\);?)?[ \t]*$'
  bad: ["    dbg!(&order);", "let total = dbg!(sum);", "dbg!(\n    order,\n);"]
  good: ["/// dbg!(order);", "log::debug!(\"{order:?}\");", "dbg!(order); // the example shows it"]

- text: Never switch a test off without giving the reason
  scope: "*.rs"
  forbid: '^[ \t]*#\[ignore\](?<!^[ \t]*//.*\n.*)[ \t]*$'
  bad: ["#[test]\n#[ignore]\nfn adds_up() {"]
  good: ['#[ignore = "needs the network"]', "#[ignore] // takes an hour", "// needs root\n#[ignore]"]

- text: Never write an assertion that cannot fail
  scope: "*.rs"
  forbid: '^[ \t]*assert!\(true(?:, *".*")?\);'
  bad: ["    assert!(true);", 'assert!(true, "it compiles");']
  good: ["assert!(true_count > 0);", "assert_eq!(true, done);"]

- text: Never point Cargo.toml at a folder of this machine
  scope: "{Cargo.toml,*/Cargo.toml}"
  forbid: '^(?:[\w-]+ *= *\{[^#\n]*\b|(?=path)(?<=^\[[^\]\n]*(?:dependencies|patch)\.[^\]\n]+\]\n(?:[^\[\n].*\n|\n)*))path *= *["''](?:/|~/|[A-Za-z]:[\\/])'
  bad: ['shop = { path = "/home/ann/shop" }', "[dependencies.shop]\npath = '/home/ann/shop'"]
  good: ['shop = { path = "../shop" }', "[package.metadata.deb]\npath = '/usr/bin'", 'path = "src/main.rs"']

- text: Write the code out; never leave a comment that stands for the rest of it
  scope: "*.rs"
  forbid: '(?i)^[ \t]*// *(?:\.\.\.|…) *\(?(?:(?:the )?rest of (?:the )?|existing |previous )(?:code|file|implementation)(?: (?:remains|stays|is|the|same|unchanged|here))*\)?[ .…]*$'
  bad: ["    // ... existing code ...", "// ... rest of the file remains unchanged"]
  good: ["// The rest of the file is generated.", "// ... and existing code may rely on it"]
