"""A compiled kernel is never older than the source of a kernel that it may call."""

import pytest

from shaining.numerics.jit import cache_folder

FILES = ("top/a_kernels.py", "top/own/b_kernels.py", "top/other/c_kernels.py", "outside_kernels.py")


@pytest.mark.parametrize(
    ("edited", "compiles_again"), list(zip(FILES, (True, True, False, False), strict=True))
)
def test_a_package_compiles_again_after_an_edit_of_its_own_or_its_parents_kernels(
    tmp_path, edited, compiles_again
):
    for package in ("top", "top/own", "top/other"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").touch()
    for name in FILES:
        (tmp_path / name).write_text("LIMIT = 1")
    before = cache_folder.__wrapped__(tmp_path / "top/own")
    (tmp_path / edited).write_text("LIMIT = 2")
    assert (cache_folder.__wrapped__(tmp_path / "top/own") != before) == compiles_again
