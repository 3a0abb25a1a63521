import pytest

from hipship.errors import InputError
from worker.build.recipe_file import load_recipe


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('sourse = "a"', "no field 'sourse'; did you mean 'source'"),
        ('formats = "rpm"', "formats = 'rpm': Input should be a list"),
        ('tests = "fast"', "tests = 'fast': Input should be 'quick'"),
        ('gpu_targets = "sm_80"', "sm_80"),
        ("timeout_seconds = true", "timeout_seconds = True"),
        ("source = ", "not valid TOML"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(InputError, match=rf"recipe\.toml.*{cause}"):
        load_recipe(tmp_path / "recipe.toml", {}, [])


def test_empty_targets_stay_apart_from_unset_ones(tmp_path):
    (tmp_path / "recipe.toml").write_text("gpu_targets = []")
    assert load_recipe(tmp_path / "recipe.toml", {}, []).gpu_targets == ()
    assert load_recipe(None, {}, []).gpu_targets is None
