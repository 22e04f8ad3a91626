"""Splits a program's words into flags and operands, the way the program would.

`FLAGS` has the flags with two spellings or a value, by program and subcommand, without dashes. `=` after one means
that it takes a value, and `?` that it may have one attached. Any other flag is a switch with one spelling.
"""

from __future__ import annotations

# These read `-delete` as one flag and not as six.
WHOLE_WORD_FLAGS = frozenset(
    [
        "find",
        "terraform",
        "tofu",
        "terragrunt",
        "go",
        "gofmt",
        "goimports",
        "java",
        "openssl",
        "xcodebuild",
        "ffmpeg",
    ]
)

_COPY = "t|target-directory= T|no-target-directory S|suffix= f|force v|verbose i|interactive "
_OWNER = "R|recursive reference= from= v|verbose"
_SHELL = "c s i l|login n o= O= rcfile= init-file="
_HISTORY = "n|max-count= S= G= L= grep= author= since= until= output="
_MERGE = (
    "m|message= F|file= s|strategy= X|strategy-option= S|gpg-sign? no-verify no-verify-signatures no-verbose "
)
_NODE_PACKAGES = "g|global f|force D|save-dev|dev registry= tag= filter= "
_CONTAINERS = "H|host= context= config= log-level= f|force a|all filter= format="
_COMPOSE = "f|file= p|project-name= profile= env-file= project-directory= v|volumes d|detach t|timeout="
_SEARCH = "q|silent|quiet c|count v|invert-match F|fixed-strings i|ignore-case"
_UV = (
    "with= with-requirements= with-editable= p|python= project= directory= extra= group= only-group= "
    "no-group= package= env-file= index= index-url= from= cache-dir= config-file= color="
)

FLAGS = {
    "git": "C= c= git-dir= work-tree= namespace= config-env= attr-source= exec-path? P|no-pager p|paginate bare",
    "git push": (
        "f|force force-with-lease force-if-includes follow-tags mirror all tags d|delete n|dry-run "
        "u|set-upstream o|push-option= repo= receive-pack= exec= recurse-submodules= no-verify no-verbose "
        "v|verbose q|quiet prune porcelain progress atomic h|help"
    ),
    "git commit": (
        "n|no-verify verify no-verbose m|message= F|file= C|reuse-message= c|reedit-message= t|template= author= "
        "date= fixup= squash= trailer= cleanup= pathspec-from-file= a|all amend allow-empty "
        "allow-empty-message s|signoff S|gpg-sign? u|untracked-files? e|edit q|quiet v|verbose p|patch h|help"
    ),
    "git reset": "hard soft mixed merge keep q|quiet p|patch pathspec-from-file= h|help",
    "git merge": _MERGE + "n|no-stat",
    "git pull": _MERGE + "r|rebase f|force depth=",
    "git rebase": _MERGE.replace("m|message= ", "") + "i|interactive x|exec= onto= f|force-rebase",
    "git am": "n|no-verify directory= p= C= 3|3way",
    "git clean": "f|force n|dry-run e|exclude= i|interactive q|quiet d x X",
    "git checkout": "b= B= orphan= f|force p|patch q|quiet t|track? ours theirs detach conflict= pathspec-from-file= h|help",
    "git switch": "c|create= C|force-create= f|force|discard-changes d|detach",
    "git restore": "s|source= S|staged W|worktree p|patch q|quiet ours theirs pathspec-from-file= h|help",
    "git branch": "d|delete D f|force m|move M a|all r|remotes u|set-upstream-to= contains= sort= format=",
    "git tag": "d|delete f|force a|annotate m|message= F|file= l|list u|local-user=",
    "git stash": "m|message= u|include-untracked a|all k|keep-index p|patch",
    "git add": "A|all f|force u|update p|patch n|dry-run",
    "git rm": "r f|force cached n|dry-run q|quiet",
    "git mv": "f|force n|dry-run k v|verbose",
    "git apply": "p= C= directory= include= exclude= whitespace= check stat numstat summary apply cached R|reverse",
    "git config": "f|file= global local system unset get l|list",
    "git clone": "b|branch= depth= o|origin= c|config= filter= reference= j|jobs= template=",
    "git fetch": "f|force p|prune depth= j|jobs=",
    "git checkout-index": "f|force a|all prefix=",
    "git worktree": "f|force b= B=",
    "git submodule": "q|quiet recursive f|force",
    "git archive": "o|output= format= prefix=",
    "git log": _HISTORY,
    "git show": _HISTORY,
    "git diff": _HISTORY,
    "git grep": "e= f= A= B= C=",
    "gh": "R|repo= t|title= b|body= F|body-file= S|search= l|label= m|message= B|base= H|head= q|jq= n|notes=",
    "gh pr merge": "m|merge s|squash r|rebase d|delete-branch admin auto",
    "gh api": "X|method= f|raw-field= F|field= H|header=",
    "npm": _NODE_PACKAGES + "prefix= w|workspace= loglevel= otp= access= userconfig= cache=",
    "pnpm": _NODE_PACKAGES + "C|dir= F|filter= r|recursive w|workspace-root",
    "yarn": _NODE_PACKAGES + "cwd=",
    "pip": "v|verbose q|quiet proxy= cache-dir= log= python= timeout= retries= y|yes",
    "pip install": "U|upgrade r|requirement= e|editable= c|constraint= i|index-url= t|target= extra-index-url=",
    "cargo": "p|package= manifest-path= F|features= target= config= Z= j|jobs=",
    "docker": _CONTAINERS,
    "podman": _CONTAINERS,
    "docker compose": _COMPOSE,
    "docker-compose": _COMPOSE,
    "docker run": "v|volume= e|env= p|publish= name= w|workdir= u|user= network= d|detach i|interactive t|tty",
    "kubectl": (
        "n|namespace= context= kubeconfig= cluster= user= s|server= as= f|filename= l|selector= o|output= "
        "c|container= k|kustomize= A|all-namespaces grace-period= timeout= all force"
    ),
    "helm": "n|namespace= kube-context= kubeconfig= f|values= set=",
    "terraform": "var= var-file= target= out= state= auto-approve destroy",
    "aws": "profile= region= output= query= endpoint-url=",
    "make": "C|directory= f|file= j|jobs? n|just-print|dry-run k|keep-going B|always-make",
    "rm": "r|R|recursive f|force d|dir v|verbose i I no-preserve-root one-file-system help",
    "rmdir": "p|parents",
    "cp": _COPY
    + "r|R|recursive a|archive n|no-clobber u|update no-preserve= sparse= parents s|symbolic-link l|link",
    "mv": _COPY + "n|no-clobber u|update",
    "ln": _COPY + "s|symbolic n|no-dereference r|relative",
    "install": _COPY + "m|mode= o|owner= g|group= d|directory D",
    "rsync": (
        "r|recursive a|archive n|dry-run e|rsh= f|filter= exclude= include= exclude-from= include-from= "
        "files-from= chmod= chown= port= bwlimit= timeout= link-dest= backup-dir= T|temp-dir= "
        "del|delete-before|delete-during|delete-delay|delete-after|delete-excluded|delete"
    ),
    "scp": "r P= i= o= F= J= l= c= S=",
    "touch": "d|date= r|reference= t= time=",
    "mkdir": "m|mode= p|parents",
    "mktemp": "p|tmpdir= d|directory",
    "truncate": "s|size= r|reference=",
    "shred": "n|iterations= s|size= random-source= u|remove",
    "chmod": _OWNER,
    "chown": _OWNER,
    "chgrp": _OWNER,
    "tee": "a|append",
    "sed": "i|in-place? e|expression= f|file= l|line-length= n|quiet E|r|regexp-extended",
    "awk": "i|include= f|file= v|assign= F|field-separator= e|source=",
    "perl": "i? e= E= I= M? m? F? x? C? d? D? V?",
    "ruby": "i? e= I= r= C= F? W? x?",
    "python": "c= m= W= X= V|version",
    "node": "e|eval= p|print= r|require= import= input-type= v|version",
    "php": "r= f= d= c= R= B= E=",
    "sort": "o|output= k|key= t|field-separator= S|buffer-size= T|temporary-directory=",
    "uniq": "f|skip-fields= s|skip-chars= w|check-chars=",
    "grep": (
        "e|regexp= f|file= m|max-count= A= B= C= include= exclude= exclude-dir= l|files-with-matches "
        "r|R|recursive L|files-without-match " + _SEARCH
    ),
    "rg": (
        "e|regexp= f|file= g|iglob|glob= t|type= T|type-not= m|max-count= A= B= C= l|files-with-matches "
        ".|hidden r|replace= ignore-file= " + _SEARCH
    ),
    "diff": "x|exclude= X|exclude-from= I|ignore-matching-lines= L|label=",
    "openssl": "in= out=",
    "curl": (
        "o|output= O|remote-name output-dir= D|dump-header= c|cookie-jar= X|request= H|header= d|data= "
        "data-raw= data-binary= data-urlencode= json= F|form= u|user= A|user-agent= e|referer= b|cookie= "
        "T|upload-file= w|write-out= m|max-time= connect-timeout= retry= x|proxy= proto= K|config= C= "
        "r|range= E|cert= cacert= k|insecure L|location s|silent f|fail"
    ),
    "wget": (
        "O|output-document= o|output-file= a|append-output= P|directory-prefix= U|user-agent= t|tries= "
        "T|timeout= i|input-file= e|execute= header= post-data= post-file= body-file= spider"
    ),
    "tar": (
        "x|get|extract c|create r|append u|update t|list f|file= C|directory= O|to-stdout T|files-from= "
        "X|exclude-from= exclude= strip-components= transform= I|use-compress-program= remove-files"
    ),
    "unzip": "d= x= P= l t p v c Z",
    "zip": "x|exclude= i|include= P|password= m|move r|recurse-paths",
    "gzip": "c|to-stdout|stdout d|decompress k|keep l|list t|test r|recursive S|suffix=",
    "patch": "p|strip= i|input= o|output= d|directory= r|reject-file= F|fuzz= B|prefix= z|suffix= dry-run",
    "ruff": "config= select= ignore= extend-select= exclude= line-length= target-version= output-format=",
    "black": "l|line-length= t|target-version= config= exclude= extend-exclude= include= c|code=",
    "isort": "c|check-only|check profile= l|line-length= s|skip= settings-path=",
    "prettier": "w|write config= ignore-path= parser= plugin= log-level=",
    "eslint": "c|config= ext= f|format= rule= ignore-path= ignore-pattern= max-warnings=",
    "shfmt": "w|write i|indent=",
    "rustfmt": "edition= config= config-path= emit=",
    "yq": "i|inplace|in-place o|output-format= p|input-format= I|indent=",
    "autopep8": "i|in-place max-line-length=",
    "yapf": "i|in-place style=",
    "read": "a= d= i= n= N= p= t= u=",
    "sh": _SHELL,
    "su": "c|command= s|shell= g|group= u|user=",
    "sudo": (
        "u|user= g|group= C|close-from= D|chdir= h|host= p|prompt= R|chroot= r|role= t|type= "
        "T|command-timeout= U|other-user= s|shell i|login l|list e|edit"
    ),
    "wsl": "d|distribution= u|user= cd= shell-type= e|exec l|list t|terminate s|set-default",
    "doas": "u= C= s|shell",
    "env": "u|unset= C|chdir= S|split-string= a|argv0= P= i|ignore-environment",
    "time": "f|format= o|output=",
    "nice": "n|adjustment=",
    "ionice": "c|class= n|classdata=",
    "timeout": "s|signal= k|kill-after=",
    "exec": "a=",
    "stdbuf": "i|input= o|output= e|error=",
    "flock": "w|wait|timeout= E|conflict-exit-code= c|command=",
    "watch": "n|interval= q|equexit= d|differences? x|exec",
    "strace": "e= o= p= s= u= E= P=",
    "caffeinate": "t= w=",
    "xvfb-run": "n|server-num= s|server-args= f|auth-file= e|error-file=",
    "xargs": (
        "I= J= i|replace? n|max-args= P|max-procs= L= l|max-lines? s|max-chars= d|delimiter= E= e|eof? "
        "a|arg-file= 0|null process-slot-var="
    ),
    "npx": "p|package= c|call= w|workspace=",
    "npm exec": "p|package= c|call= w|workspace=",
    "uv": _UV,
    "uv run": _UV,
    "uvx": _UV,
    "poetry": "C|directory= P|project=",
    "pipx run": "spec= python=",
    "conda run": "n|name= p|prefix= cwd=",
    "dotenv": "e= f|file=",
    "ssh-agent": "a= E= P= t=",
    "script": "c|command= E|echo= T|log-timing=",
    "parallel": "j|P|jobs= I= n|max-args= N= a|arg-file= 0|null d|delimiter= halt= joblog= timeout=",
    "ed": "p|prompt=",
}


# For each spelling of a flag: its usual name, and "=" if it takes a value, "?" if it may, or "".
Known = dict[str, tuple[str, str]]
_known: dict[str, Known] = {}


def known_flags(key: str) -> Known:
    if key not in _known:
        table = _known[key] = {}
        for entry in FLAGS.get(key, "").split():
            names = entry.rstrip("=?")
            spellings = names.split("|")
            table.update(dict.fromkeys(spellings, (spellings[-1], entry[len(names) :])))
    return _known[key]


class Options:
    """Flags are kept without dashes, under the last spelling that the table gives them."""

    def __init__(self) -> None:
        self.flags: list[tuple[str, str | None]] = []
        self.operands: list[str] = []
        self.dashes_at: int | None = None
        # Positions of operands that follow a flag we do not know, and so may be its value.
        self.doubtful: set[int] = set()

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.flags)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.flags if name in names and value is not None]

    def value(self, *names: str) -> str | None:
        return next(reversed(self.values(*names)), None)


def _completed(name: str, known: Known, key: str) -> str:
    """git and GNU tools accept any beginning of a long flag that fits only one."""
    if name in known or len(name) < 2 or not key.startswith(("git ", "rm", "sed", "cp", "mv", "tar")):
        return name
    fitting = {usual for spelling, (usual, _) in known.items() if spelling.startswith(name)}
    return fitting.pop() if len(fitting) == 1 else name


def _flags_in(word: str, known: Known, key: str) -> list[tuple[str, str | None, str]]:
    """Each flag in a word: its name, its attached value, and what it takes ("!" if we do not know it)."""
    if word.startswith("--") or key.partition(" ")[0] in WHOLE_WORD_FLAGS:
        name, equals, value = word.lstrip("-").partition("=")
        name, takes = known.get(_completed(name, known, key), (name, "!"))
        return [(name, value if equals else None, takes)]
    found: list[tuple[str, str | None, str]] = []
    for at, letter in enumerate(word[1:100], 2):
        name, takes = known.get(letter, (letter, "!"))
        if takes in ("=", "?"):
            return [*found, (name, word[at:] or None, takes)]
        found.append((name, None, takes))
    return found


def parse(key: str, words: list[str], *, stop: bool = False) -> Options:
    """Reads the words after a program's name. With `stop`, flags end at the first operand."""
    options, known = Options(), known_flags(key)
    rest = iter(words)
    for word in rest:
        if word == "--":
            options.dashes_at = len(options.operands)
            options.operands += rest
        elif word.startswith("-") and word != "-":
            for name, value, takes in _flags_in(word, known, key):
                options.flags.append((name, next(rest, "") if takes == "=" and value is None else value))
                if takes == "!" and value is None:
                    options.doubtful.add(len(options.operands))
        else:
            options.operands += [word, *rest] if stop else [word]
            if (inner := f"{key} {word}") in FLAGS and len(options.operands) <= 2:
                # git's own flags end at the subcommand; other tools' global flags go on.
                known = known_flags(inner) if key == "git" else known | known_flags(inner)
                key = inner
    return options
