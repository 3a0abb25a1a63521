"""An internal class is interface if a public alias leads to it."""

import pytest

from tests.support.header_pairs import findings


@pytest.mark.parametrize(
    ("between", "severity"), [("impl", "break"), ("::lib::detail::impl", "break"), ("Box<impl>", "warning")]
)
def test_an_alias_is_followed_through_other_headers(tmp_path, between, severity):
    def side(members):
        return {
            "impl.h": f"namespace lib::detail {{ struct impl {{ {members} }}; }}",
            "handle.h": '#include "impl.h"\n'
            f"namespace lib::detail {{ template <class T> struct Box {{}}; using handle = {between}; }}",
            "api.h": '#include "handle.h"\nnamespace lib { using Plan = detail::handle; }',
        }

    found = findings(tmp_path, side("int size();"), side(""))
    assert [(one.subject, one.severity) for one in found] == [("lib::detail::impl::size", severity)]
