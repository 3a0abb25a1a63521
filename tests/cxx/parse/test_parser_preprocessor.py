from hipship.cxx.parse.directives import without_comments
from hipship.cxx.parse.macros import defined_macros, structural_macros
from hipship.cxx.parse.parser import parse


def declared(source):
    return parse(source, structural_macros(defined_macros(without_comments(source)))).declarations


def test_a_macro_may_give_a_default_argument():
    function, _ = declared(b"#define DEFAULT(x) = x\nint launch(int flags DEFAULT(0));\n")
    assert function.parameters == (("int", "flags", "0"),)


def test_the_rest_of_an_error_message_is_not_part_of_the_next_declaration():
    (alias,) = declared(b'#if X\n#error "one"\n    "two"\n#endif\nusing mask = int;\n')
    assert (alias.kind, alias.word) == ("alias", "mask")
