"""An oracle for binary breaks: a program that was built against the old library runs with the new one."""
