from tests.builders import workflow_files

MAIN = ".sandcastle/main.ts"


def test_the_page_shows_how_to_run_it_with_its_arguments(publish, visit):
    arguments = '\nconst [issue, base = "main"] = process.argv.slice(2);\n'
    publish(files={MAIN: workflow_files()[MAIN].text + arguments})
    command = visit("/w/acme/demo").select_one("#Run code").text
    assert command == "sandmarket run demo -- ISSUE [BASE]"
