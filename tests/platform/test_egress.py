"""The address rules as plain functions. Nothing here is contacted, or looked up."""

from ipaddress import ip_address

import pytest

from modelyard import egress

RULES = egress.Rules(
    allowed=egress.parse_hosts("Mirror.corp, *.git.corp:443 10.0.0.9:3141, [fe80::7]:80"),
    denied=egress.parse_hosts("10.96.0.0/12 intranet.corp"),
    own=frozenset(map(ip_address, ["10.0.0.2", "2001:db8::2"])),
    platform=frozenset(map(ip_address, ["10.0.0.9"])),
)
CLOSED = {
    "127.0.0.1": "loopback",
    "127.255.0.3": "loopback",
    "0.0.0.0": "loopback",
    "0.1.2.3": "reserved",
    "224.0.0.1": "reserved",
    "255.255.255.255": "reserved",
    "169.254.169.254": "link-local",
    "100.100.100.200": "metadata",
    "168.63.129.16": "metadata",
    "10.0.0.2": "own addresses",
    "10.0.0.9": "own servers",
    "10.100.0.1": "has closed",
}


def refusal(address, port=80, host="anything.example"):
    return egress.refusal(host, ip_address(address), port, RULES)


def disguises(address):
    number = int(ip_address(address))
    plain, inverted = (f"{each >> 16:x}:{each & 0xFFFF:x}" for each in (number, number ^ 0xFFFFFFFF))
    prefixes = ("::ffff:", "::", "::ffff:0:", "64:ff9b::", "2001:db8::5efe:")
    return [*(prefix + plain for prefix in prefixes), f"2002:{plain}::1", f"2001:0:c633:6401::{inverted}"]


@pytest.mark.parametrize(("address", "why"), CLOSED.items())
def test_a_closed_address_is_closed_in_every_disguise(address, why):
    for form in (address, *disguises(address)):
        assert why in refusal(form), form


def test_ipv6_has_closed_addresses_of_its_own():
    closed = {"::1": "loopback", "::": "loopback", "fe80::1%eth0": "link-local", "fd00:ec2::254": "metadata"}
    closed |= {"ff02::1": "reserved", "64:ff9b:1::1": "reserved", "2001:db8::2%3": "own addresses"}
    assert {address: why for address, why in closed.items() if why in refusal(address)} == closed


def test_the_internet_and_the_rest_of_a_private_network_are_open():
    others = ["198.51.100.7", "10.0.0.3", "192.168.1.1", "2001:db8::3", "fd12::1", *disguises("198.51.100.7")]
    assert [address for address in others if refusal(address)] == []


def test_an_admin_opens_exactly_what_they_name():
    assert refusal("10.0.0.9", 3141) is refusal("fe80::7") is None
    assert refusal("127.0.0.1", host="MIRROR.corp.") is refusal("10.0.0.9", 443, "a.b.git.corp") is None
    for port, host in [(5432, ""), (22, "a.git.corp"), (443, "git.corp"), (443, "xgit.corp"), (80, "mirror.corp.io")]:
        assert "own servers" in refusal("10.0.0.9", port, host)
    assert "has closed" in refusal("198.51.100.7", host="intranet.corp")


def test_a_name_is_resolved_once_and_only_its_open_addresses_are_given():
    answers = [["127.0.0.1", "198.51.100.7"], ["169.254.169.254"]]

    def resolve(host):
        return list(map(ip_address, answers.pop(0)))

    assert egress.checked_addresses("fickle.example", 80, RULES, resolve) == [ip_address("198.51.100.7")]
    with pytest.raises(egress.Refused, match=r'"fickle\.example" is a link-local address'):
        egress.checked_addresses("fickle.example", 80, RULES, resolve)


def test_the_machines_own_addresses_are_found():
    assert ip_address("127.0.0.1") in egress.own_addresses()


@pytest.mark.parametrize("entry", ["http://a.corp", "a.corp:0", "a.corp:99999", "10.0.0.0/33", "*", "10.0.0"])
def test_a_bad_entry_is_named(entry):
    with pytest.raises(ValueError) as error:
        egress.parse_hosts(f"fine.corp, {entry}")
    assert f'"{entry}"' in str(error.value)
