"""Writes the ordinary uses of an old declaration. They are only proposals: the compiler says which were valid."""
