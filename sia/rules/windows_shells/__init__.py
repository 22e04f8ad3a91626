"""PowerShell and cmd.exe, put into the words of POSIX programs so that the one guard judges them."""
