from hipship.cxx.parse.parser import parse


def test_the_shape_of_a_class_holds_all_that_is_nested_in_it():
    def shape(name, parameter, innermost):
        text = "template <class %s> struct %s { struct B { struct C { %s x; }; int y; }; int z; };"
        return parse((text % (parameter, name, innermost)).encode(), {}).declarations[0].shape

    assert shape("A", "T", "T") == shape("Z", "U", "U") != shape("A", "U", "T")
    assert shape("A", "T", "int") == shape("Z", "U", "int") != shape("A", "T", "long")
