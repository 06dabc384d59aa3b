"""A command is trusted with a file only if a real shell leaves that file alone."""

import random
import subprocess

import pytest

from evalgate.vally.grading.scripts import NO_EFFECT, effect_of, names_any
from evalgate.vally.patterns.globs import parse_glob

HARMLESS = [
    "true",
    "echo 'a > b; rm cart.py' 2>&1 > /dev/null",
    'test "$(cat cart.py | wc -l)" -ge 1',
    "[ -f cart.py ] && ! grep -q x src/tax.py || exit 0",
    "sh -c 'ls src'",
    "if cmp cart.py src/tax.py; then echo same; fi # rm cart.py",
    "find . -name '*.py' | sort",
    "LANG=C sed -n 1p < cart.py",
    "mkdir -p empty",
    "cat <<END\n$(ls)\nEND",
]
WRITING = [
    "echo x >cart.py",
    "echo x 2>/dev/null >> 'new file.txt'",
    "cat <<'END' > src/new.py\nit's\nEND",
    "echo $(rm cart.py)",
    "echo `touch new.txt`",
    'f=cart.py; echo x > "$f"',
    "for f in *.py; do rm $f; done",
    "cd src; rm -f t?x.py",
    "rm -rf src",
    "cp -r src/. .",
    "cp cart.py src",
    "mv src/tax.py .",
    "touch {one,two}.txt",
    "sed -i.bak s/1/5/ cart.py",
    "sed -n 'w new.txt' cart.py",
    "sort -o cart.py src/tax.py",
    "find . -name tax.py -delete",
    "ls *.py | xargs rm",
    "echo x | tee new.txt",
    "bash -ec 'echo x > cart.py'",
    "echo 'rm cart.py' | sh",
]


@pytest.mark.parametrize("script", HARMLESS)
def test_a_command_that_only_looks(script):
    assert effect_of([script]) == NO_EFFECT


@pytest.mark.parametrize("script", ["rm -rf obj", "echo x > log.txt", "sed -i s/a$/b/ other.cs", "git init -q"])
def test_a_command_that_names_other_files(script):
    effect = effect_of([script])
    assert (effect.may_alter(["src/cart.py"]), effect.may_add(parse_glob("**/*.py"))) == (False, False)


def test_whatever_a_shell_does_was_allowed_for(tmp_path):
    def files():
        return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}

    rng = random.Random(0)
    for number, command in enumerate(WRITING * 2):
        script = command if number < len(WRITING) else f"{command}\n{rng.choice(HARMLESS)}"
        folder = tmp_path / str(number)
        (folder / "src").mkdir(parents=True)
        (folder / "cart.py").write_text("rate = 1\n")
        (folder / "src/tax.py").write_text("tax = 1\n")
        before = files()
        subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, timeout=20)
        after, effect = files(), effect_of([script])
        assert after != before, script
        assert all(effect.may_alter([path]) for path in before if before[path] != after.get(path)), script
        for path in after.keys() - before.keys():
            assert effect.may_add(parse_glob(path)) and effect.may_add(parse_glob(f"**/*.{path.split('.')[-1]}")), (
                script
            )


def test_a_line_break_in_a_word_hides_no_later_option():
    assert effect_of(["find . -name 'a\nb' -o -delete"]).may_alter(["cart.py"])


def test_a_new_repository_may_add_files_under_its_folder():
    assert effect_of(["git init -q"]).may_add(parse_glob(".git/config"))


@pytest.mark.parametrize(("script", "glob"), [("touch a?.py", "*b.py"), ("cp -r src copy", "deep/tax.py")])
def test_a_wildcard_or_a_copied_folder_may_add_what_it_does_not_name(script, glob):
    assert effect_of([script]).may_add(parse_glob(glob))


def test_a_file_is_named_by_its_last_part():
    assert names_any("cat 'old cart.py'", ["src/old cart.py"])
    assert effect_of(["cp a/b/cart.py/ src"]).may_alter(["other/cart.py"])
