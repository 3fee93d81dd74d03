import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from kubelore.caching import cached_property


class Meeting:
    """Its value can be computed only while another thread computes one too."""

    def __init__(self, both):
        self._both = both

    @cached_property
    def value(self):
        self._both.wait(timeout=10)
        return object()


def values_of(*meetings):
    with ThreadPoolExecutor(len(meetings)) as pool:
        return list(pool.map(lambda each: each.value, meetings))


def test_one_instance_does_not_wait_for_another():
    both = Barrier(2)
    one, other = values_of(Meeting(both), Meeting(both))
    assert one is not other


def test_threads_that_ask_at_once_share_one_computation():
    computed = []

    class Slow:
        @cached_property
        def value(self):
            computed.append(result := object())
            time.sleep(0.1)
            return result

    assert values_of(*[Slow()] * 8) == computed * 8
