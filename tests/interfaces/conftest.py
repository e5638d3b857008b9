import pytest

from tests.interfaces.servers import client_of, in_thread


@pytest.fixture
def url(memory):
    with in_thread(memory) as address:
        yield address


@pytest.fixture
def client(url):
    with client_of(url) as opened:
        yield opened
