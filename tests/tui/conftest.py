from contextlib import asynccontextmanager

import pytest

from gymdeck.tui.app import GymdeckApp
from tests.tui.driving import User


@pytest.fixture
def open_app(deck):
    @asynccontextmanager
    async def opened(size=(80, 24)):
        async with GymdeckApp(deck.home).run_test(size=size, notifications=True) as pilot:
            await pilot.pause()
            yield User(pilot)

    return opened
