"""Every request of one job meets every outage, on every provider."""

import pytest
from faults.outages import OUTAGES, in_calm, loses_its_vm, rides_out
from support.platforms import PROVIDERS


def numbers(provider):
    """Of a call that the job repeats, the first time in each stretch between two writes."""
    seen = set()
    for number, entry in enumerate(in_calm(provider)[1], 1):
        if entry.write:
            seen.clear()
        if entry.call not in seen:
            yield number
        seen.add(entry.call)


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_outage_ends_in_a_retry_or_one_message(provider, outage, subtests):
    for number in numbers(provider):
        with subtests.test(request=number):
            rides_out(provider, outage, number)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_vm_that_vanishes_ends_in_one_message(provider, subtests):
    for number in numbers(provider):
        with subtests.test(request=number):
            loses_its_vm(provider, number)
