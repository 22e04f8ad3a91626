# Says how PowerShell reads each text in a JSON list. The texts are parsed and never run.
using namespace System.Management.Automation.Language
param($In, $Out)

function Describe($e) {
    if ($e -is [CommandParameterAst]) {
        if ($e.Argument) { return @{ parameter = $e.ParameterName; value = Describe $e.Argument } }
        return @{ parameter = $e.ParameterName }
    }
    if ($e -is [StringConstantExpressionAst]) { return $e.Value }
    if ($e -is [ConstantExpressionAst]) { return $e.Extent.Text }
    if ($e -is [ArrayLiteralAst]) { return @{ items = @(foreach ($each in $e.Elements) { Describe $each }) } }
    return '<computed>'
}

$asked = Get-Content -Raw -LiteralPath $In | ConvertFrom-Json
$texts = foreach ($text in $asked.texts) {
    $errors = $null
    $tree = [Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    $commands = foreach ($c in $tree.FindAll({ $args[0] -is [CommandAst] }, $true)) {
        $bound = $null
        if ($c.GetCommandName() -in $asked.cmdlets) {
            # The binder throws on an ambiguous name that is written with a colon.
            $binding = try { [StaticParameterBinder]::BindCommand($c) } catch { $null }
            if ($binding -and $binding.BindingExceptions.Count -eq 0) {
                $bound = @{}
                foreach ($each in $binding.BoundParameters.GetEnumerator()) {
                    $bound[$each.Key.ToLower()] = Describe $each.Value.Value
                }
            }
        }
        @{
            words = @(foreach ($each in $c.CommandElements) { Describe $each })
            redirects = @(foreach ($r in $c.Redirections) {
                if ($r -is [FileRedirectionAst]) { , @([int]$r.FromStream, $r.Append, (Describe $r.Location)) }
            })
            bound = $bound
        }
    }
    @{ is_valid = $errors.Count -eq 0; commands = @($commands) }
}
$aliases = @{}
foreach ($each in Get-Alias) { $aliases[$each.Name] = $each.Definition.ToLower() }
@{ texts = @($texts); aliases = $aliases } | ConvertTo-Json -Depth 12 -Compress | Set-Content -LiteralPath $Out
