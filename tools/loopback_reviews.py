"""A pull request's diff and review comments, as GitHub keeps them."""

import re
from difflib import SequenceMatcher
from itertools import count

import loopback_json


class Reviews:
    def __init__(self, remote):
        self.remote = remote
        self.posted = []
        self.comments = []
        self._ids = count(1)

    def files(self, pull):
        compare = ("diff", "--find-renames", f"{pull['base']['sha']}...{pull['head']['sha']}")
        listing = self.remote.git(*compare, "--name-status", "-z")
        files = []
        for letter, old, path in re.findall(r"(?:([AMDT])|R\d+\0([^\0]+))\0([^\0]+)\0", listing):
            text = self.remote.git("--literal-pathspecs", *compare, "--", path, old or path)
            status = {"A": "added", "D": "removed", "": "renamed"}.get(letter, "modified")
            files.append(loopback_json.changed_file(path, status, "".join(text.partition("\n@@")[1:])[1:]))
        return files

    def create(self, pull, login, request):
        """One comment that is not within one hunk refuses the whole review."""
        patches = {file["filename"]: file.get("patch", "") for file in self.files(pull)}
        for each in request["comments"]:
            first, last = each.get("start_line", each["line"]), each["line"]
            is_inside = any({first, last} <= hunk for hunk in _hunks(patches.get(each["path"], "")))
            if not is_inside or each.get("start_line", 0) >= last:
                return 422, loopback_json.refusal("Unprocessable Entity", ["Line could not be resolved"])
        for each in request["comments"]:
            self.add(login, request["commit_id"], **each)
        self.posted.append(loopback_json.review(len(self.posted) + 1, login, request["body"], request["commit_id"]))
        return 200, self.posted[-1]

    def add(self, login, commit, **fields):
        self.comments.append(loopback_json.review_comment(next(self._ids), login, commit, **fields))
        return self.comments[-1]

    def carry_forward(self, head):
        """A comment follows its lines to the new head. If they have changed it is outdated, and has no line."""
        for comment in self.comments:
            if comment["commit_id"] == head:
                continue
            old, new = (self._lines(commit, comment["path"]) for commit in (comment["original_commit_id"], head))
            last, start = comment["original_line"], comment["original_start_line"]
            blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
            shift = next((b - a for a, b, size in blocks if a < (start or last) and last <= a + size), None)
            if shift is None:
                comment.update(line=None, start_line=None, commit_id=head)
            else:
                comment.update(line=last + shift, start_line=start and start + shift, commit_id=head)

    def _lines(self, commit, path):
        found = self.remote.git("ls-tree", commit, "--", path)
        return self.remote.git("show", f"{commit}:{path}").split("\n") if found else []


def with_suggestions(text, comments):
    """A file's text after a click on "Commit suggestion" for each comment."""
    lines = re.findall(r".*\n|.+", text)
    for comment in sorted(comments, key=lambda comment: -comment["line"]):
        new = re.search(r"(?ms)^(`{3,})suggestion\n(.*?)^\1`*$", comment["body"])[2]
        lines[(comment.get("start_line") or comment["line"]) - 1 : comment["line"]] = [new]
    return "".join(lines)


def _hunks(patch):
    """For each hunk, the numbers of its added and unchanged lines."""
    for start, body in re.findall(r"(?ms)^@@ \S+ \+(\d+)[^\n]*\n(.*?)(?=^@@|\Z)", patch):
        yield set(range(int(start), int(start) + len(re.findall(r"(?m)^[ +]", body))))
