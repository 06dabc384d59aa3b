"""Draws the README's picture from what the Action really writes for the example pull request. It needs Chromium."""

import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cmarkgfm import github_flavored_markdown_to_html
from cmarkgfm.cmark import Options
from example import example_job
from sandbox import PROJECT

PICTURE = PROJECT / "docs/pull-request.png"
WIDTH = 1320
STYLE = """
body { margin: 0; padding: 16px; display: flex; gap: 16px; align-items: flex-start; color: #1f2328; background: white;
       font: 14px/1.5 "Liberation Sans", Helvetica, Arial, "Noto Color Emoji", sans-serif }
section { border: 1px solid #d1d9e0; border-radius: 6px; overflow: hidden }
header { background: #f6f8fa; border-bottom: 1px solid #d1d9e0; padding: 8px 16px; color: #59636e }
code, pre { font: 12px/20px "Liberation Mono", Menlo, monospace }
code { background: #eff1f3; border-radius: 6px; padding: 2px 5px }
pre { margin: 0; background: #dafbe1 } pre i { color: #59636e; font-style: normal; padding: 0 12px }
aside { border: solid #d1d9e0; border-width: 1px 0; box-shadow: inset 3px 0 #d1242f; padding: 10px 16px }
aside b { color: #d1242f } article { padding: 0 16px 12px } h3 { margin: 14px 0 10px } p, ul { margin: 10px 0 }
a { color: #0969da } sub { color: #59636e } table { border-collapse: collapse; margin: 10px 0 }
th, td { border: 1px solid #d1d9e0; padding: 3px 12px }
"""


def annotated_lines(annotations):
    path = annotations[0]["file"]
    by_line = {int(each["line"]): each for each in annotations if "base has this" not in each["message"]}
    lines = (PROJECT / "examples/pull-request" / path).read_text().splitlines()
    parts = []
    for number in range(min(by_line) - 4, min(max(by_line) + 3, len(lines)) + 1):
        parts.append(f"<pre><i>{number} +</i>{html.escape(lines[number - 1])}</pre>")
        if note := by_line.get(number):
            text = html.escape(note["message"]).replace("%0A", "<br>")
            parts.append(f"<aside><b>{html.escape(note['title'])}</b><br>{text}</aside>")
    return f"<section style='flex: 5'><header>Files changed: {path}</header>{''.join(parts)}</section>"


def page():
    with example_job() as job:
        errors = [each for each in job.run().annotations if each["level"] == "error"]
        comment = github_flavored_markdown_to_html(job.github.comments[0]["body"], Options.CMARK_OPT_UNSAFE)
    comment = re.sub(r"(commit \w{7})\w{33}", r"\1", comment)  # as GitHub shortens it
    posted = f"<section style='flex: 8'><header>github-actions commented</header><article>{comment}</article></section>"
    script = "<script>document.title = document.body.offsetHeight</script>"
    return f"<!doctype html><meta charset='utf-8'><style>{STYLE}</style><body>{annotated_lines(errors)}{posted}{script}"


def chromium(scratch, *options):
    program = shutil.which("chromium") or shutil.which("google-chrome") or sys.exit("Install Chromium first.")
    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    quiet += ["--disable-component-update", "--hide-scrollbars", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    command = [program, "--headless", *quiet, f"--user-data-dir={scratch}/profile", *options, f"{scratch}/page.html"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "page.html").write_text(page())
        height = re.search(r"<title>(\d+)", chromium(scratch, f"--window-size={WIDTH},800", "--dump-dom"))[1]
        chromium(
            scratch, f"--window-size={WIDTH},{height}", "--force-device-scale-factor=1.5", f"--screenshot={PICTURE}"
        )
