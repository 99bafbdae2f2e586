import pytest

from ccarchive.secrets import logins

PASSWORD = "Vq7hT2xk9LmZ4w"


@pytest.mark.parametrize("line", ['psk="{}"', "$p = ConvertTo-SecureString '{}' -AsPlainText"])
def test_wifi_and_powershell_passwords(line):
    text = line.format(PASSWORD)
    (found,) = logins.find(text)
    assert [text[start:end] for start, end in found.spans] == [PASSWORD]
