from ccarchive.base.home import Home
from ccarchive.secrets.fingerprint import Fingerprint
from ccarchive.sessions.rules import erased
from ccarchive.store.repository import Repository
from tests.hooks.test_giving_back import saying, swap


def test_an_erasure_that_has_not_reached_the_snapshots_yet_already_holds(installed):
    secret = "kiwi-7f3a9c2e51d8"
    session = saying(installed, f"Never print {secret} in a log.")
    installed.run("pin", f"The token is {secret}")
    installed.hook("PreCompact", session, trigger="manual")
    fingerprint = Fingerprint.of(secret.encode()).to_json()
    ordered = erased.Erasure("abc123", "2027-01-01T00:00:00.000Z", [fingerprint])
    erased.order(Repository(Home(str(installed.home))), [ordered])

    given, told = swap(installed, session)

    assert "Never print" in given and "The token is" in given
    assert secret not in given + told
