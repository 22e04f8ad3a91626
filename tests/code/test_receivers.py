"""In each story, the lines that end in `yes` are the sure callers of the method, and no other line is even guessed."""

import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sia.code.call_graph import Calls
from sia.search.index import Index

PYTHON = {
    "kit/__init__.py": "from .core import *\nfrom .testing import Runner\n",
    "kit/core.py": """\
        import contextlib, typing as t

        T = t.TypeVar("T")
        Maybe = t.Optional["Context"]

        class Context:
            parent: "Context | None"
            def invoke(self): ...
            def __enter__(self) -> t.Self: ...
            @property
            def root(self) -> "Context": ...
            @classmethod
            def make(cls):
                return cls()

        class Box(t.Generic[T]):
            def open(self) -> T: ...

        def find(kind: type[T]) -> T: ...
        def group() -> t.Callable[..., Context]: ...
        def each(visit: t.Callable[[Context], None]): ...
        def pass_context(f: t.Callable[t.Concatenate[Context, ...], T]): ...

        class Command:
            def run(self, ctx: Context): ...

        @contextlib.contextmanager
        def scope() -> t.Iterator[Context]: ...
        """,
    "kit/testing.py": "class Runner:\n    def invoke(self): ...\n",
    "tests/conftest.py": """\
        import kit, pytest

        @pytest.fixture
        def runner():
            return kit.Runner()

        @pytest.fixture(name="ctx")
        def context():
            yield kit.Context()

        @pytest.fixture
        def make(runner):
            def made() -> kit.Context: ...
            return made
        """,
    "tests/test_kit.py": """\
        import io, kit, typing as t
        from kit import Box, Context, Maybe, Runner

        def test_fixtures(runner, ctx, make, tmp_path):
            runner.invoke()
            ctx.invoke()  # yes
            make().invoke()  # yes
            (tmp_path / "a").invoke()

        def annotated(a: Maybe, b: "list[kit.Context]", c: dict[str, Context], d: Box[Context], e: io.IOBase):
            a.parent.root.invoke()  # yes
            for n, one in enumerate(b):
                one.invoke()  # yes
            [v.invoke() for k, v in c.items()]  # yes
            d.open().invoke()  # yes
            e.invoke()

        def assigned(thing):
            x = Runner()
            x.invoke()
            x = Context.make()
            x.invoke()  # yes
            with Context() as a, kit.scope() as b:
                a.invoke()  # yes
                b.invoke()  # yes
            t.cast(Context, thing).invoke()  # yes
            kit.find(Context).invoke()  # yes
            kit.find(Runner).invoke()
            kit.each(lambda c: c.invoke())  # yes
            if not isinstance(thing, Context):
                return
            thing.invoke()  # yes

        class Holder(Runner):
            def __init__(self, given: Context):
                self.given, self.runner = given, Runner()

        class Heir(Holder):
            def go(self):
                self.given.invoke()  # yes
                self.runner.invoke()
                self.invoke()

        @kit.group()
        def cli(): ...

        cli.invoke()  # yes

        @kit.pass_context
        def decorated(ctx):
            kept = []
            kept.append(ctx)
            kept[0].invoke()  # yes

        class Mine(kit.Command):
            def run(self, ctx):
                ctx.invoke()  # yes
        """,
}
TYPESCRIPT = {
    "kit/index.ts": "export * from './core';\nexport { default as Runner } from './runner';\n",
    "kit/runner.ts": "export default class Runner { invoke() {} }\n",
    "kit/core.ts": """\
        export class Context {
          invoke() {}
          get root(): Context { return this }
          chain() { return this }
          static async load(): Promise<Context> { return new Context() }
        }
        export interface Options { ctx?: Context; all: Map<string, Context> }
        export type Visit = (ctx: Context) => void;
        export class Base<T> { value!: T }
        export function each(visit: Visit) {}
        export namespace make { export const one = () => new Context() }
        """,
    "app.ts": """\
        import * as kit from './kit';
        import { Base, Context, type Options, Runner } from './kit';
        import { Client } from 'elsewhere';

        class App extends Base<Context> {
          private runner = new Runner();
          constructor(private readonly ctx: Context, client: Client) {
            super();
            client.invoke();
          }
          async go({ ctx, all }: Options, list: readonly Context[], thing: unknown) {
            this.ctx.root.chain().invoke(); // yes
            this.runner.invoke();
            this.value.invoke(); // yes
            ctx?.invoke(); // yes
            all.get('a')!.invoke(); // yes
            list.filter(Boolean).forEach(one => one.invoke()); // yes
            for (const [, one] of all) one.invoke(); // yes
            (await Context.load()).invoke(); // yes
            (thing as Context).invoke(); // yes
            if (thing instanceof Runner) thing.invoke();
            kit.each(one => one.invoke()); // yes
            kit.make.one().invoke(); // yes
          }
        }
        let later, other;
        beforeEach(() => { later = new Context(); other = { ctx: new Runner() }; });
        it('runs', () => {
          later.invoke(); // yes
          other.ctx.invoke();
        });
        """,
}
GO = {
    "go.mod": "module shop\n",
    "kit/kit.go": """\
        package kit
        type Context struct{ Parent *Context }
        func (c *Context) invoke() {}
        type Runner struct{}
        func (r Runner) invoke() {}
        func New() (*Context, error) { return nil, nil }
        """,
    "app.go": """\
        package main
        import "shop/kit"
        type App struct{ runner kit.Runner; all []*kit.Context }
        func (a *App) run() {
          c, err := kit.New()
          c.Parent.invoke() // yes
          a.runner.invoke()
          for _, one := range a.all {
            one.invoke() // yes
          }
        }
        """,
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\n',
    "src/kit.rs": """\
        pub struct Context;
        impl Context {
          pub fn open() -> Result<Self, Error> { todo!() }
          pub fn invoke(&self) {}
        }
        pub struct Runner;
        impl Runner { pub fn invoke(&self) {} }
        """,
    "src/lib.rs": """\
        mod kit;
        use kit::{Context, Runner};
        struct App { runner: Box<Runner>, last: Option<Context> }
        impl App {
          fn run(&self) {
            let c = Context::open()?;
            c.invoke(); // yes
            self.runner.invoke();
            if let Some(one) = &self.last {
              one.invoke(); // yes
            }
          }
        }
        """,
}
JAVA = {
    "kit/Context.java": "package kit;\nclass Context {\n void invoke() {}\n Context root() {}\n}\n",
    "kit/Runner.java": "package kit;\nclass Runner {\n void invoke() {}\n}\n",
    "kit/App.java": """\
        package kit;
        import java.util.List;
        class App {
          private Runner context;
          private List<Context> all;
          void run() {
            context.invoke();
            this.all.get(0).root().invoke(); // yes
            for (var one : all) one.invoke(); // yes
          }
        }
        """,
}


def with_calls(folder, files, question):
    for path, content in files.items():
        folder.write(path, content)
    return Index(str(folder.root), None).use(lambda index: question(Calls(index.graph)))


def callers(folder, files, name):
    found = with_calls(folder, files, lambda calls: calls.callers(calls.graph.definitions(name)[0]))
    return sorted((use.user.path, use.line, use.guessed) for use in found)


@pytest.mark.parametrize(
    "files", [PYTHON, TYPESCRIPT, GO, RUST, JAVA], ids=["py", "ts", "go", "rust", "java"]
)
def test_a_method_is_called_where_the_receiver_is_of_its_class(folder, files):
    marked = [
        (path, number, False)
        for path, text in files.items()
        for number, line in enumerate(textwrap.dedent(text).split("\n"), 1)
        if line.endswith("yes")
    ]
    assert callers(folder, files, "Context.invoke") == sorted(marked)


def test_reading_a_property_calls_it(folder):
    assert callers(folder, PYTHON, "Context.root") == [("tests/test_kit.py", 11, False)]
    found = with_calls(folder, {}, lambda calls: calls.callees(calls.graph.definitions("annotated")[0]))
    assert "Context.root" in {use.used.symbol.qualified for use in found}


def test_an_override_is_reached_through_any_base_but_not_through_a_sibling_or_super(folder):
    source = """\
        class A:
            def __init__(self): ...
            def step(self): ...
        class B(A):
            def step(self): super().step()
        class C(B):
            def step(self): ...
        class D(A): ...
        def run(a: A, d: D):
            a.step()
            d.step()
        D()
        """
    assert callers(folder, {"a.py": source}, "C.step") == [("a.py", 10, True)]
    assert callers(folder, {}, "A.__init__") == [("a.py", 12, False)]


def test_a_method_may_be_named_default(folder):
    files = {
        "a.ts": "export class A { default() {} }\n",
        "b.ts": "import { A } from './a';\nexport const a = new A();\n",
        "c.ts": "import { a } from './b';\na.default();\n",
    }
    assert callers(folder, files, "A.default") == [("c.ts", 2, False)]


def test_an_import_inside_a_function_holds_only_there(folder):
    files = {
        "impl.py": "def pager(): ...\n",
        "ui.py": "def pager():\n from impl import pager\n pager()\npager()\n",
    }
    assert callers(folder, files, "pager") == [("ui.py", 3, False)]


@pytest.mark.slow
def test_cycles_and_long_chains_end(folder):
    chain = "".join(f"v{n + 1} = v{n}.next()\n" for n in range(400))
    source = f"class A(A):\n def next(self): return self.next()\nB = C\nC = B\nv0: B = A()\n{chain}"
    assert ("a.py", 2, False) in callers(folder, {"a.py": source + "v0" + ".next()" * 400 + "\n"}, "A.next")


@pytest.mark.slow
@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_code_with_any_piece_cut_out_can_be_asked_about(folder, data):
    files = {**PYTHON, **TYPESCRIPT}
    for path, text in files.items():
        start = data.draw(st.integers(0, len(text)))
        files[path] = text[:start] + text[start + data.draw(st.integers(0, 12)) :]

    def targets(calls):
        uses = [(path, use) for path in files for use in calls.graph.facts(path).references]
        return [each for path, use in uses for each in calls.targets(path, use)]

    assert all(each.path in files for each in with_calls(folder, files, targets))
