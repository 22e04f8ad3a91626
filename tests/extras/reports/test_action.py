"""The GitHub Action. Its shell steps run here as a runner would run them, except the one that installs SIA."""

import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import shipping
import yaml
from check_jsonschema.builtin_schemas import get_builtin_schema
from support import Scratch

ACTION = yaml.safe_load((Path(__file__).parents[3] / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]


class Job:
    def __init__(self, checkout, temporary, base_ref="", **inputs):
        self.values = {f"inputs.{name}": each["default"] for name, each in ACTION["inputs"].items()}
        self.values |= {f"inputs.{name}": value for name, value in inputs.items()}
        self.values["steps.install.outputs.python"] = sys.executable
        self.failed_at, self.artifact, self.log = None, [], ""
        summary, output = temporary / "summary", temporary / "output"
        summary.write_text("")
        github = {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_BASE_REF": base_ref,
            "RUNNER_TEMP": temporary,
        }
        github |= {"GITHUB_STEP_SUMMARY": summary, "GITHUB_OUTPUT": output}
        for step in STEPS:
            if self.failed_at or step["id"] in ("python", "install") or not self._is_due(step):
                continue
            if "uses" in step:
                self.artifact = sorted(os.listdir(self._filled(step["with"]["path"])))
                continue
            output.write_text("")
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=checkout / self._filled(step.get("working-directory", ".")),
                env=os.environ
                | github
                | {key: self._filled(each) for key, each in step.get("env", {}).items()},
                capture_output=True,
                text=True,
            )
            self.log += done.stdout + done.stderr
            self.failed_at = step["id"] if done.returncode else None
            for name, _, value in (line.partition("=") for line in output.read_text().splitlines()):
                self.values[f"steps.{step['id']}.outputs.{name}"] = value
        self.summary = summary.read_text()
        self.outputs = {name: self._filled(each["value"]) for name, each in ACTION["outputs"].items()}

    def _filled(self, template):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.values.get(found[1], ""), template)

    def _is_due(self, step):
        name, other = re.fullmatch(r"(\S+) != '(.*)'", step.get("if", "always != 'never'")).groups()
        return self.values.get(name, "") != other


def check_out(origin, to):
    """As actions/checkout does by default: one commit, no branch and no base."""
    clone = Scratch(to)
    clone.git("remote", "add", "origin", origin.root.as_uri())
    clone.git("fetch", "-q", "--depth", "1", "origin", "+HEAD:refs/remotes/pull/1/merge")
    clone.git("switch", "-q", "--detach", "pull/1/merge")
    return clone


def test_it_fits_the_schema_and_no_expression_reaches_a_shell():
    jsonschema.validate(ACTION, get_builtin_schema("vendor.github-actions"))
    assert not any(re.search(r"\$\{\{|GITHUB_PATH|GITHUB_ENV", step.get("run", "")) for step in STEPS)


def test_a_base_that_cannot_be_had_stops_the_job_with_the_fix(solo, tmp_path_factory):
    solo.commit()
    temporary, clone = tmp_path_factory.mktemp("runner"), check_out(solo, tmp_path_factory.mktemp("clone"))
    clone.git("remote", "set-url", "origin", str(temporary / "gone"))
    job = Job(clone, temporary, "main")
    assert job.failed_at == "base" and "shallow" in job.summary and "fetch-depth: 0" in job.summary
    job = Job(solo, temporary, base="$(touch ran)")
    assert job.failed_at == "base" and "Correct 'base'" in job.summary and not (solo / "ran").exists()


@pytest.mark.slow
def test_a_pull_request_passes_and_then_fails_with_its_summary_and_its_page(folder, tmp_path_factory):
    def run():
        folder.commit()
        clone = check_out(folder, tmp_path_factory.mktemp("clone"))
        job = Job(clone, tmp_path_factory.mktemp("runner"), "main")
        assert job.artifact == ["junit.xml", "report.md", "review.html", "sia.sarif"], job.log
        assert Path(job.outputs["sarif"]).is_file() and not clone.git("status", "--porcelain")
        assert clone.call("report", "pr", "--base", "origin/main").out == job.summary
        return job

    shipping.work(shipping.start(folder), shipping.case(shipping.BITES)).sia("advance", "--all")
    job = run()
    assert (job.failed_at, job.outputs["ok"]) == (None, "true"), job.log
    assert job.summary.startswith("## SIA: Passed") and "1 of 1 requirement proven" in job.summary

    # Only a new trial shows this: the log still says that the requirement is proven.
    shipping.work(folder, shipping.case("self.assertEqual(shop.fee(1), 5)"))
    job = run()
    assert (job.failed_at, job.outputs["ok"]) == ("fail", "false")
    assert job.summary.startswith("## SIA: Failed") and "0 of 1 requirement proven" in job.summary
    assert "::error file=" in job.log and "requirement-hollow" in job.summary
