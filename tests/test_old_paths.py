from importlib import import_module

import pytest

from rast.support.old_paths import MOVED


@pytest.mark.parametrize("old", [*MOVED, "rast.annotation.store"])
def test_a_moved_module_is_the_same_object_under_its_old_name(old):
    module = import_module(old)
    assert module is import_module(module.__name__)
    assert module.__name__ != old
