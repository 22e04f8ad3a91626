- text: Handle the error, or say in a comment why it can be dropped
  scope: "*.go"
  forbid: '^[ \t]*(?:_ = err(?<!^[ \t]*//.*\n.*)|if (?:.*; )?err != nil \{\s*\})[ \t]*$'
  bad: ["\t_ = err", "if err != nil {\n}", "if err := save(); err != nil {\n}"]
  good: ["// the file is read only\n_ = err", "_ = err // the file is read only", "if err != nil {\n\treturn err\n}", "_ = file.Close()"]

- text: Never switch a test off without giving the reason
  scope: "*_test.go"
  forbid: '^func Test\w*\(t \*testing\.T\) \{\s*t\.Skip(?:Now)?\(\)[ \t]*$'
  bad: ["func TestTotal(t *testing.T) {\n\tt.Skip()"]
  good: ["func TestTotal(t *testing.T) {\n\tt.Skip(\"needs Docker\")", "if testing.Short() {\n\tt.Skip()\n}"]

- text: Never point go.mod at a folder of this machine; use go.work for that
  scope: "{go.mod,*/go.mod}"
  forbid: '^[^/\n]*(?:/[^/\s]+)*(?: v\S+)? => +"?(?:/|~/|[A-Za-z]:[\\/])'
  bad: ["replace example.com/lib => /home/ann/lib", "\texample.com/lib v1.2.0 => /tmp/lib"]
  good: ["replace example.com/lib => ../lib", "replace example.com/lib => example.com/fork v1.2.1"]

- text: Never switch the checksum database off for the whole machine; name private modules in GOPRIVATE
  block_command: go env -w GOSUMDB=off
  bad: ["go env -w GOSUMDB=off"]
  good: ["go env -w GOPRIVATE=example.com", "go env GOSUMDB"]

- text: Write the code out; never leave a comment that stands for the rest of it
  scope: "*.go"
  forbid: '(?i)^[ \t]*// *(?:\.\.\.|…) *\(?(?:(?:the )?rest of (?:the )?|existing |previous )(?:code|file|implementation)(?: (?:remains|stays|is|the|same|unchanged|here))*\)?[ .…]*$'
  bad: ["    // ... existing code ...", "// ... rest of the file remains unchanged"]
  good: ["// The rest of the file is generated.", "// ... and existing code may rely on it"]
