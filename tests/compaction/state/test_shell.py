import pytest
from hypothesis import given
from hypothesis import strategies as st

from compaction.state.shell import GAP, read_script


@pytest.mark.parametrize(
    "command",
    [
        "git -C shop push origin main",
        "git tag -a v1 -m 'One'",
        "gh release create v1",
        "gh api repos/a/b/issues -X POST",
        "pnpm add zod",
        "python -m pip install httpx",
        "python manage.py migrate",
        "npm run db:migrate",
        "./scripts/deploy.sh prod",
        "docker compose down",
        "find . -name '*.tmp' -delete",
        'psql -c "DROP TABLE carts"',
    ],
)
def test_an_effect_is_found_wherever_it_stands(command):
    for line in (command, f"cd a && CI=1 sudo {command} | tail", f"ls\n{command}; echo done"):
        script = read_script(line)
        assert script.parts(script.effects) == (command,)


@pytest.mark.parametrize(
    "command",
    [
        "git merge-base HEAD main",
        "git tag --list",
        "git stash list",
        "git log --grep='git push'",
        "grep -rn install README.md",
        "npm publish --dry-run",
        "ls # then rm -r it",
        "python - <<'E'\nrm = 1\ngit push\nE",
        "cat > a <<EOF\nEOF ends it.\ngit push\nEOF",
        "cat > a <<'END-1'\nEND\ngit push\nEND-1",
    ],
)
def test_looking_or_mentioning_is_no_effect(command):
    assert read_script(command).effects == ()


def test_a_long_commit_keeps_its_subject_and_what_follows_it():
    body = 'It said "don\'t; rm it".\n' * 20
    script = read_script(f"git commit -m \"$(cat <<'EOF'\nFix tax\n\n{body}EOF\n)\" && git push")
    assert script.parts(script.effects) == ("git commit -m \"$(cat <<'EOF' Fix tax", "git push")
    assert script.abridged(script.effects) == "git commit -m \"$(cat <<'EOF' Fix tax … git push"


def test_the_lines_of_a_file_that_a_command_writes_are_not_quoted():
    script = read_script("cat > a.sh <<'E'\ngit push\nE\nsh a.sh; rm a.sh")
    assert script.abridged(script.effects) == "cat > a.sh <<'E' … rm a.sh"


@given(st.lists(st.sampled_from([*"'\"\\;|&#\n( ", "<<E", "E", "rm x", "sh -c ", "y" * 90])))
def test_an_abridged_command_is_made_of_its_own_words(pieces):
    script = read_script("".join(pieces))
    abridged = script.abridged(script.effects).removesuffix(GAP.rstrip())
    assert all(piece in script.flat for piece in abridged.split(GAP))
    assert script.flat.split() == script.text.split()
    assert all(part in abridged for part in script.parts(script.effects))
