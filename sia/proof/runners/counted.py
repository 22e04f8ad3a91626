"""The runners of which SIA reads only the closing counts, unless they write JUnit XML or TAP."""

from sia.proof.runners.runner import Runner, adding, closing, from_total, number_of

RUNNERS = [
    Runner(
        "bun",
        totals=[closing(r" *\d+ pass\n(?: *\d+ (?:skip|todo)\n)* *\d+ fail$", adding(("pass",), ("fail",)))],
    ),
    Runner("deno", totals=[closing(r"(?:ok|FAILED) \| \d+ passed.*")]),
    Runner(
        "rspec",
        totals=[
            closing(
                r"\d+ examples?, \d+ failures?.*",
                from_total("examples?", ("pending",), ("failures?", "errors?")),
            )
        ],
    ),
    Runner(
        "minitest",
        totals=[
            closing(r"\d+ runs, \d+ assertions, .*", from_total("runs", ("skips",), ("failures", "errors")))
        ],
    ),
    Runner(
        "mix",
        totals=[
            closing(
                r"(?:\d+ (?:doctests?|propert(?:y|ies)), )*\d+ tests?, \d+ failures?.*",
                from_total("tests?", ("skipped", "excluded"), ("failures?",)),
            )
        ],
    ),
    Runner(
        "dotnet",
        totals=[
            closing(r"(?:Passed|Failed|Skipped)! +- Failed: .*", adding(("Passed:",), ("Failed:",))),
            closing(r"Test summary: total: .*", adding(("succeeded:",), ("failed:",))),
        ],
    ),
    Runner(
        "ctest",
        totals=[
            closing(
                r"\d+% tests passed, \d+ tests failed out of \d+",
                lambda text: (int(text.rpartition(" ")[2][:9]), number_of(text, "tests failed")),
            )
        ],
    ),
]
