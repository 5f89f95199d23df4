import pytest

from tutorials import PAGES, follow


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_on_tiny_models(page, tmp_path):
    follow(page, tmp_path)
