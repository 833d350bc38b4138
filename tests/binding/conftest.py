import pytest

from tests.binding.support import from_python, from_tree


@pytest.fixture(params=[from_python, from_tree], ids=["site", "tree"])
def sender(request):
    """sender(message, language=fs.python) is a warm-able function of the operands."""
    return request.param
