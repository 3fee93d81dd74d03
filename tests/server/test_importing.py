import json

from tests.support.driving import listed
from typer.testing import CliRunner

from kubelore import limits
from kubelore.cli import app


def test_a_record_too_large_for_a_request_is_named_and_the_rest_go_in(engine, url, tmp_path):
    contents = {"before": "fact", "x" * limits.TRANSCRIPT_BYTES: "trajectory", "after": "fact"}
    lines = tmp_path / "lines.jsonl"
    lines.write_text("".join(json.dumps({"type": type, "content": text}) + "\n" for text, type in contents.items()))
    result = CliRunner().invoke(app, ["entities", "import", "-n", "team-a", str(lines)], env={"KUBELORE_URL": url})
    assert result.exit_code == 1 and "line 2" in result.stderr and "16 MiB" in result.stderr
    assert [each.content for each in listed(engine)] == ["before", "after"]
