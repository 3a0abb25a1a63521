import pytest

from hipship.errors import InputError
from hipship.recipe import Recipe
from hipship.recipe.validation import check_recipe
from worker.build.recipe_file import load_recipe


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('sourse = "a"', "no field 'sourse'; did you mean 'source'"),
        ('formats = "rpm"', "formats = 'rpm': Input should be a list"),
        ('tests = "fast"', "tests = 'fast': Input should be 'quick'"),
        ('gpu_targets = "sm_80"', "gpu_targets: .*sm_80"),
        ("version = 1.10", "version = 1.1: Input should be text"),
        ('env = ["A=1"]', "env = .*should be a table"),
        ("env.A = true", r"env\.A = True"),
        ('dependencies.rpm.remove = ["a"]', r"dependencies\.rpm\.remove = .*no such field"),
        ("timeout_seconds = true", "timeout_seconds = True"),
        ('[env]\nA = "1"\nversion = "2.0"', r"version is below \[env\]"),
        ("source = ", "not valid TOML"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(InputError, match=rf"recipe\.toml.*{cause}"):
        load_recipe(tmp_path / "recipe.toml", {}, Recipe())


def test_empty_targets_stay_apart_from_unset_ones(tmp_path):
    (tmp_path / "recipe.toml").write_text("gpu_targets = []")
    assert load_recipe(tmp_path / "recipe.toml", {}, Recipe()).gpu_targets == ()
    assert load_recipe(None, {}, Recipe()).gpu_targets is None


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("version", "1.0-rc1", "not valid for rpm and dpkg"),
        ("version", "v{tag}", "Start with a digit"),
        ("version", "{commit}", "Start with a digit"),
        ("version", "{tags}", "no placeholder '{tags}'"),
        ("version", "", "not valid"),
        ("release", "1_2", "not valid"),
        ("release", "1%{?dist}", "no placeholder"),
        ("release", "1..2", "not valid"),
        ("version_tags", "--all", "not a pattern"),
        ("env", {"A B": "1"}, "not the name of a variable"),
        ("env", {"SOURCE_DATE_EPOCH": "1"}, "set by hipship"),
        ("env", {"A": "1\n2"}, "one line"),
        ("env", {"A": "{version}"}, "only after configuring"),
        ("overridable", ["prefix"], "none of"),
        ("patches", ["fix.patch"], "absolute path"),
        ("build_root", "https://example.invalid/root.tar", "absolute path"),
        ("maintainer", "A\nDepends: b", "one line"),
        ("prefix", "opt", "absolute path"),
        ("source", "/no/such/folder", "neither a folder nor"),
    ],
)
def test_a_bad_value_is_refused_by_its_key(key, value, cause):
    with pytest.raises(InputError) as refusal:
        check_recipe(Recipe(**{key: value}))
    assert refusal.value.field == key
    assert str(refusal.value).startswith(f"{key}: ") and cause in str(refusal.value)


def test_files_start_from_the_recipe_and_flags_add_to_it(tmp_path):
    text = (
        'patches = ["fixes/a.patch"]\nbuild_root = "../el9.tar"\nrelease = 66\n[env]\nA = 60403\nB = "file"'
    )
    (tmp_path / "recipe.toml").write_text(text)

    recipe = load_recipe(tmp_path / "recipe.toml", {}, Recipe(patches=["/b.patch"], env={"B": "flag"}))

    assert recipe.patches == (f"{tmp_path}/fixes/a.patch", "/b.patch")
    assert (recipe.build_root, recipe.release) == (f"{tmp_path.parent}/el9.tar", "66")
    assert recipe.env == {"A": "60403", "B": "flag"}
