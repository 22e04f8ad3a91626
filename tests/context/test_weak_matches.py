import pytest
from hooking import Conversation
from support import Scratch

VAGUE = "Make each order feel snappier for visitors abroad"


def stock(project, files, mode="advisory"):
    for number in range(files):
        project.write(f"shop/desk{number}.py", f"def serve_{number}(order):\n    return order.price\n")
    project.write("shop/vat.py", "def levy(order):\n    # Round the tax to whole cents\n    return order\n")
    project.sia("init", "--mode", mode)
    return project


@pytest.fixture(scope="module")
def mall(tmp_path_factory):
    return stock(Scratch(tmp_path_factory.mktemp("mall")), 30)


def says_so(packet):
    return packet["files"] == [] and any("none is named" in each for each in packet["cautions"])


def test_a_brief_names_no_file_for_a_weak_match_and_says_so(mall):
    assert says_so(mall.sia("brief", VAGUE))
    assert says_so(mall.sia("brief", VAGUE, "--budget", "400"))
    assert says_so(mall.sia("brief", "--research", VAGUE))
    assert len(mall.sia("search", "--files", VAGUE)["results"]) == 10


def test_the_prompt_hook_says_so_too(mall):
    mall.configure(brief_on_prompt=True)
    said = Conversation(mall).prompt(VAGUE).context
    assert "none is named" in said and "shop/" not in said


@pytest.mark.parametrize(
    ("task", "path"),
    [
        (f"{VAGUE} in shop/desk7.py", "shop/desk7.py"),
        (f"{VAGUE} in `serve_7`", "shop/desk7.py"),
        (f"{VAGUE} in shop.desk7", "shop/desk7.py"),
        ("The tax should be rounded to whole cents", "shop/vat.py"),
        ("price", "shop/desk0.py"),
    ],
)
def test_a_name_a_good_match_or_a_single_word_gets_its_file(mall, task, path):
    assert mall.sia("brief", task)["files"][0]["path"] == path


def test_a_small_project_gets_its_files_unless_they_share_only_a_stray_word(folder):
    project = stock(folder, 5)
    assert says_so(project.sia("brief", "kubernetes ingress drops whole websocket connections"))
    for task in (
        "Tax is wrong abroad",
        "Waive the levy for charities and schools",
        "Exempt books from VAT abroad",
    ):
        assert project.sia("brief", task)["files"][0]["path"] == "shop/vat.py"


@pytest.mark.slow
def test_the_packet_says_so(folder):
    project = stock(folder, 30, "solo")
    intake = (
        f"# Intake\n\n{VAGUE}. Those visitors wait too long today, and many of them leave before they buy.\n"
    )
    assert says_so(project.advance("docs/intake.md", intake))
