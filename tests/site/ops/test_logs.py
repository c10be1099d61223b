import json
import logging

import pytest
from redis import ConnectionError

from marketplace.site.ops.logs import BriefOutages, JsonFormatter, TextFormatter


def record_of(message, problem=None):
    failure = problem and (type(problem), problem, None)
    return logging.LogRecord("test", logging.ERROR, "", 0, message, (), failure)


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
@pytest.mark.parametrize(
    "text",
    [
        "token smk_hunter2",
        "Authorization: Bearer hunter2",
        "gho_hunter2",
        "redis://:hunter2@redis:6379/0",
        "/accounts/password/reset/key/1-hunter2/",
        "/accounts/confirm-email/MQ:hunter2/",
        "/callback/?state=1&code=hunter2",
    ],
)
def test_secrets_stay_out_of_messages_and_tracebacks(formatter, text):
    line = formatter.format(record_of(text, ValueError(text)))
    assert "hunter2" not in line
    assert "***" in line


def test_an_outage_is_told_once_and_a_fault_every_time():
    brief = BriefOutages()
    problems = [ConnectionError("refused"), ValueError("ours")] * 2
    records = filter(brief.filter, [record_of("Failed", problem) for problem in problems])
    entries = [json.loads(JsonFormatter().format(record)) for record in records]
    assert [(entry["message"], "traceback" in entry) for entry in entries] == [
        ("The site cannot reach Redis. refused", False),
        ("Failed", True),
        ("Failed", True),
    ]
