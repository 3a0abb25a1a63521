"""Two releases of lib/api.h, opened with a consumer of them."""

import json
from contextlib import ExitStack, contextmanager

from hipship.checks.side import Workspace
from hipship.options import AuditOptions, Depth
from hipship.packages import open_inventory
from tests.support.header_pairs import lay_out

API = "#include <lib/api.h>\n"


@contextmanager
def sides_with(tmp_path, old, new, *consumers, **options):
    options = {"depth": Depth.COMPILE, "targets": ("host",), "consumers": consumers} | options
    with ExitStack() as stack:
        trees = lay_out(tmp_path, old, new)
        inventories = [stack.enter_context(open_inventory([tree], contents=True)) for tree in trees]
        yield Workspace(AuditOptions(**options), stack).sides(*inventories)


def database(build, commands):
    """`commands` has each file's command, without the file: a string, or a list of arguments."""
    entries = [
        {"directory": str(build), "file": file}
        | ({"command": f"{words} -c {file}"} if isinstance(words, str) else {"arguments": [*words, file]})
        for file, words in commands.items()
    ]
    build.mkdir(parents=True, exist_ok=True)
    (build / "compile_commands.json").write_text(json.dumps(entries))
    return build / "compile_commands.json"
