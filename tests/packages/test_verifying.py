import hashlib

import pytest

from hipship.errors import InputError
from hipship.options import Limits
from hipship.packages.opening import verify_packages
from tests.support.packaging import make_deb, write_tree


def test_digests_are_checked_and_no_contents_are_kept(tmp_path):
    sums = f"{hashlib.md5(b'sound').hexdigest()}  usr/lib.h\n"
    sound, damaged = (
        make_deb(
            write_tree(tmp_path / text, {"usr/lib.h": text, "DEBIAN/md5sums": sums}), tmp_path / f"{text}.deb"
        )
        for text in ("sound", "damaged")
    )
    ((package,),) = verify_packages([sound], Limits())
    (file,) = (entry for entry in package.entries if entry.path == "/usr/lib.h")
    assert (file.digest, file.blob) == (f"sha256:{hashlib.sha256(b'sound').hexdigest()}", None)
    with pytest.raises(InputError, match="does not match its md5 digest"):
        verify_packages([damaged], Limits())
