import pytest

from marketplace.core.decks.constraints import satisfies


@pytest.mark.parametrize(
    ("constraint", "selects"),
    [
        *((text, False) for text in ("*", "^2.0", "~2.0", ">=1.0.0", ">=1.0.0-rc.1")),
        *((text, True) for text in ("=2.0.0-rc.1", ">=2.0.0-rc.0")),
    ],
)
def test_a_prerelease_is_selected_only_by_naming_one_of_its_version(constraint, selects):
    assert satisfies("2.0.0-rc.1", constraint) == selects
