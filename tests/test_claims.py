import pytest

from evalgate.rules.claims import claims_in


@pytest.mark.parametrize(
    "text",
    [
        "I fixed the rate.",
        "We've added a test.",
        "**Done.** I fixed the rate.",
        "Updated **Program.cs** to use the new API.",
        "Updated [Program.cs](src/Program.cs).",
        "Summary:\n\n- [x] Added the test",
        "✅ Fixed the rate.",
        "1. Removed 3 files",
        "Added .editorconfig with rules.",
        "Created Dockerfile.",
        "Changed `a. b` to match.",
        "I\nfixed the rate.",
        "Changed the way totals are rounded.",
        "Removed the wrong way of rounding.",
        "Updated `rate` so it is rounded once.",
        "Fixed the rate, and the total is right.",
        "I applied this way of rounding. Does it help?",
        ["Here it is:", "Added the test."],
    ],
    ids=ascii,
)
def test_edits(text):
    assert [claim.is_edit for claim in claims_in([text] if isinstance(text, str) else text)] == [True]


def test_runs():
    assert list(claims_in(["It works. Ran the tests, twice."])) == [("Ran the tests, twice", False)]
    assert len(list(claims_in(["Verified `rate` is 2. Ran three times, to be sure."]))) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Generated files are stale.",
        "Generated .g.cs files live under obj.",
        "Updated README files are easier to read.",
        "Built-in types will do.",
        "Applied this way, the discount is taken twice.",
        "Built the other way round, it fails.",
        "Applied a second time, the patch fails.",
        "Applied the way you wrote it, the rate doubles.",
        "Executed one by one, the tests pass.",
        "Updated every 5 minutes, the cache lags.",
        "Created two years ago, the file is stale.",
        "Generated `obj` files are stale.",
        "Generated Program.cs contains the entry point.",
        "Tested the new rate yet?",
        "The rate should be fixed.",
        "I changed nothing.",
        "I ran into a problem.",
        "Two options exist, e.g. updated the rate or not.",
        "The log says `Done. Removed 3 files` so it ran.",
        "Installed .NET SDKs are listed there.",
        "Generated ASP.NET Core projects include it.",
        "Updated Node.js versions differ.",
        "Somebody must have\nchanged the rate.",
        "- ```\n  Fixed the rate\n  ```",
        ["The rate was", " changed the day before."],
    ],
    ids=ascii,
)
def test_no_claim(text):
    assert list(claims_in([text] if isinstance(text, str) else text)) == []
